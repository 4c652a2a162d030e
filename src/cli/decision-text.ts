// Formats a decision's card for the terminal.
import type { Json } from '../a2a/model/a2a-types.ts';
import { member } from '../a2a/model/decisions/json.ts';
import { type Question, valuesOf, type Verdict } from '../a2a/model/decisions/model.ts';
import { fieldText, outcomeText } from '../a2a/model/decisions/words.ts';
import type { Asked } from '../contract/task-decisions.ts';
import type { TaskSummary } from '../contract/tasks.ts';
import { revealHidden } from '../shared/hidden-characters.ts';
import { indented } from './terminal.ts';

/** Text of several lines keeps them. Anything else is JSON, so that 5 and "5" differ. */
function pair(name: string, value: Json): string {
  const isLines = typeof value === 'string' && value.includes('\n');
  return `${name}:${isLines ? `\n${indented(value)}` : ` ${JSON.stringify(value, null, 2)}`}`;
}

const quoted = (lines: string[]): string => indented(revealHidden(lines.filter(Boolean).join('\n')), '  │ ');

function questionLines({ action, message, fixed, values, fields }: Question): string[] {
  const head = [
    action ? `Approve ${action}?` : '',
    message,
    ...Object.entries(fixed).map((each) => pair(...each)),
  ];
  if (action !== null) {
    const hasBoth = Object.keys(fixed).length > 0 && fields.length > 0;
    return [
      ...head,
      hasBoth ? 'Sent with the approval:' : '',
      ...Object.entries(values).map((each) => pair(...each)),
    ];
  }
  const described = fields.map((field) => {
    const preset = member(values, field.name);
    const traits = [
      fieldText(field),
      field.isRequired && 'required',
      preset !== undefined && `default ${JSON.stringify(preset)}`,
    ];
    const words = [field.label !== field.name && field.label, field.description].filter(Boolean).join('. ');
    return `${field.name} (${traits.filter(Boolean).join('; ')})${words && `: ${words}`}`;
  });
  return [...head, ...described];
}

export const questionsText = (questions: Question[]): string =>
  questions.map((each) => quoted(questionLines(each))).join('\n\n');

function verdictLines(question: Question, verdict: Verdict): string[] {
  const head = [outcomeText([question], [verdict]), verdict.reason ?? ''];
  if (verdict.type !== 'accept') return head;
  if (question.action === null)
    return [...head, ...Object.entries(valuesOf(question, verdict)).map((each) => pair(...each))];
  const changes = Object.entries(verdict.values ?? {}).flatMap(([name, value]) => {
    const before = member(question.values, name);
    return [
      before === undefined ? '' : indented(pair(name, before), '- '),
      indented(pair(name, value), '+ '),
    ];
  });
  return [...head, ...changes];
}

export function verdictsText(questions: Question[], verdicts: Verdict[]): string {
  return quoted(questions.flatMap((question, at) => verdictLines(question, verdicts[at]!)));
}

/** The commands that this decision allows. */
export function howToDecide({ id, version, local }: TaskSummary, { decision: { questions } }: Asked): string {
  const all = (way: keyof Question['allows']): boolean => questions.every(({ allows }) => allows[way]);
  const takesValues = questions.length === 1 && all('edit') && questions[0]!.fields.length > 0;
  const ways = [
    local !== 'hook' && (all('accept') || takesValues) && `--accept${takesValues ? ' [--values JSON]' : ''}`,
    all('reject') && '--reject [--reason TEXT]',
    all('respond') && '--respond TEXT',
  ].filter(Boolean);
  if (ways.length === 0) return 'Decide these actions one by one, in the window.';
  return [
    local === 'hook' ? 'Only the window can accept this. To reject it:' : 'To decide:',
    ...ways.map((way) => `  intray decide ${id} --seen ${version} ${way}`),
  ].join('\n');
}
