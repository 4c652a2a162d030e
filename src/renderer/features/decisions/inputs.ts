// What the owner has entered in a decision's card, and the verdicts that it makes.
import type { Json, JsonObject } from '../../../a2a/model/a2a-types.ts';
import { member } from '../../../a2a/model/decisions/json.ts';
import { choiceOf, type Field, type Question, type Verdict } from '../../../a2a/model/decisions/model.ts';
import type { Asked } from '../../../contract/task-decisions.ts';
import type { Writing } from '../../../contract/writing.ts';
import { MINUTE } from '../../../shared/clock.ts';
import { readJson } from '../../../shared/json.ts';
import { asJsonNumber } from '../../../shared/typed-number.ts';
import { useAtom } from '../../core/atom.ts';
import { useUi } from '../../core/ui-controller.ts';

export interface Input {
  type: Verdict['type'];
  reason: string;
  isEditing: boolean;
  /** Only the fields that were touched: the text of one that is typed in, and the value of any other. */
  entered: ReadonlyMap<string, Json>;
}

function firstInput({ allows }: Question): Input {
  const type = allows.accept || allows.edit ? 'accept' : allows.reject ? 'reject' : 'respond';
  return { type, reason: '', isEditing: !allows.accept, entered: new Map() };
}

type StoredInput = Omit<Input, 'entered'> & { entered: [string, Json][] };

/** They are stored with the task's writing, so they survive a look at another task, an undo and a restart. */
export function useInputs(
  taskId: string,
  { entry, decision: { questions } }: Asked,
): [Input[], (at: number, change: Partial<Input> | null) => void] {
  const { unsent } = useUi();
  // After a restore, another message may have the entry's id.
  const request = `${entry.id}@${entry.at}`;
  function inputsIn(card: Writing['card']): Input[] {
    if (card?.request !== request) return questions.map(firstInput);
    const stored = readJson(card.inputs) as unknown as StoredInput[];
    return stored.map((input) => ({ ...input, entered: new Map(input.entered) }));
  }
  function change(at: number, changed: Partial<Input> | null): void {
    const before = inputsIn(unsent.get(taskId).card);
    const after = before.with(at, changed ? { ...before[at]!, ...changed } : firstInput(questions[at]!));
    const stored = after.map((input): StoredInput => ({ ...input, entered: [...input.entered] }));
    unsent.change(taskId, { card: { request, inputs: JSON.stringify(stored) } });
  }
  return [inputsIn(useAtom(unsent.all, (all) => all.get(taskId)?.card)), change];
}

/** The text that a typed field starts with. */
export function textFor(field: Field, value: Json | undefined): string {
  if (value === undefined) return '';
  if (field.kind !== 'text' || typeof value !== 'string') return JSON.stringify(value, null, 2);
  const at = field.format === 'date-time' ? new Date(value) : undefined;
  if (!at || Number.isNaN(at.getTime())) return value;
  return new Date(at.getTime() - at.getTimezoneOffset() * MINUTE).toISOString().slice(0, 16);
}

export function parsed(text: string): Json | undefined {
  try {
    return readJson(text) as Json;
  } catch {
    return undefined;
  }
}

/** Text that is not what the field takes stays text, so that the check can say what it must be. */
function valueOf(question: Question, field: Field, entered: Json): Json | undefined {
  if (typeof entered !== 'string' || field.kind === 'one') return entered;
  const before = member(question.values, field.name);
  // A text area has only plain line ends, so typing a letter and deleting it must not count as an edit.
  if (entered === textFor(field, before).replaceAll(/\r\n?/g, '\n')) return before;
  if (entered.trim() === '' && question.action === null) return null;
  if (field.kind === 'json') return parsed(entered);
  if (field.kind !== 'text') return parsed(asJsonNumber(entered)) ?? entered;
  if (field.format === 'date-time' && Date.parse(entered)) return new Date(entered).toISOString();
  if (field.format) return entered.trim();
  // A text area turns Windows line ends into plain ones.
  return typeof before === 'string' && before.includes('\r\n') && !/(?<!\r)\n/.test(before)
    ? entered.replaceAll(/\r?\n/g, '\r\n')
    : entered;
}

/** A form's switch shows as off, and its list as empty, so that is what they send. */
function untouched({ action, values }: Question, field: Field): Json | undefined {
  if (action !== null || Object.hasOwn(values, field.name)) return undefined;
  if (field.kind === 'switch') return false;
  return field.kind === 'several' && field.isRequired ? [] : undefined;
}

export function verdictOf(question: Question, { type, reason, isEditing, entered }: Input): Verdict {
  if (type !== 'accept') return { type, reason };
  if (question.action !== null && !isEditing) return { type };
  const values = question.fields.flatMap((field): [string, Json][] => {
    const given = entered.get(field.name);
    const value = given === undefined ? untouched(question, field) : valueOf(question, field, given);
    return value === undefined ? [] : [[field.name, value]];
  });
  return { type, values: Object.fromEntries(values) as JsonObject };
}

/** The choices that one key each decides, which takes a decision of nothing else. */
export function soleChoice(questions: Question[]): ReturnType<typeof choiceOf> {
  const choice = questions.length === 1 ? choiceOf(questions[0]!) : undefined;
  return choice && choice.options.length <= 9 ? choice : undefined;
}
