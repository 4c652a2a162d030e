// The owner's form as real fields. It is checked by the same rules as in the window.
import { readJson } from '../../../../shared/json.ts';
import type { Json } from '../../../model/a2a-types.ts';
import { isSame, listOf, member } from '../../../model/decisions/json.ts';
import { choiceOf, type Field, type Question, type Verdict } from '../../../model/decisions/model.ts';
import { problemsWith } from '../../../model/decisions/validate.ts';
import { valueText } from '../../../model/decisions/words.ts';
import { type Child, element, submitting } from './dom.ts';

/** A longer list of options is a menu. */
const MOST_RADIOS = 8;
const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const INPUT_TYPES = new Map([
  ['date', 'date'],
  ['date-time', 'datetime-local'],
  ['email', 'email'],
  ['uri', 'url'],
]);

interface Control {
  node: HTMLElement;
  /** What is marked and focused when the value is wrong. */
  input: HTMLElement;
  /** Null leaves the field out. */
  read(): Json;
}

function option(input: HTMLElement, ...label: Child[]): HTMLElement {
  return element('label', { className: 'option' }, input, element('span', { dir: 'auto' }, ...label));
}

function labelled(input: HTMLElement, label: Child[], read: Control['read']): Control {
  return { node: element('div', {}, element('label', { htmlFor: input.id }, ...label), input), input, read };
}

/** A `datetime-local` input has no zone, and shows the visitor's own. */
function localTime(text: string): string {
  const date = new Date(text);
  return Number.isNaN(+date)
    ? ''
    : new Date(+date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function textControl(field: Field, id: string, label: Child[], initial: Json | undefined): Control {
  const type =
    field.kind === 'number'
      ? 'number'
      : (field.kind === 'text' && INPUT_TYPES.get(field.format ?? '')) || 'text';
  const text = initial === undefined ? '' : valueText(initial);
  const input = element('input', {
    id,
    type,
    step: 'any',
    value: type === 'datetime-local' ? localTime(text) : text,
  });
  if (type === 'text') input.dir = 'auto';
  return labelled(input, label, () => {
    const value = input.value.trim();
    // The browser gives no value for what it cannot read, and that must not pass for an empty field.
    if (value === '') return input.validity.badInput ? '?' : null;
    if (type === 'number') return JSON_NUMBER.test(value) ? (readJson(value) as Json) : Number(value);
    return type === 'datetime-local' ? new Date(value).toISOString() : value;
  });
}

function controlFor(field: Field, id: string, label: Child[], initial: Json | undefined): Control {
  if (field.kind === 'switch') {
    const input = element('input', { type: 'checkbox', checked: initial === true });
    return { node: element('div', {}, option(input, field.label)), input, read: () => input.checked };
  }
  if (field.kind !== 'one' && field.kind !== 'several') return textControl(field, id, label, initial);
  const { options } = field;
  const isOne = field.kind === 'one';
  const isChosen = (value: Json): boolean =>
    !!(isOne ? [initial] : listOf(initial))?.some((each) => isSame(each, value));
  if (isOne && options.length > MOST_RADIOS) {
    const items = options.map((each) => element('option', { selected: isChosen(each.value) }, each.label));
    const menu = element('select', { id }, element('option', {}, 'Choose…'), ...items);
    return labelled(menu, label, () => options[menu.selectedIndex - 1]?.value ?? null);
  }
  const inputs = options.map(({ value }) =>
    element('input', { type: isOne ? 'radio' : 'checkbox', name: id, checked: isChosen(value) }),
  );
  const rows = inputs.map((input, at) => option(input, options[at]?.label));
  return {
    node: element('fieldset', {}, element('legend', {}, ...label), ...rows),
    input: inputs[0] as HTMLElement,
    read() {
      const chosen = options.filter((_, at) => inputs[at]?.checked).map(({ value }) => value);
      if (isOne) return chosen[0] ?? null;
      return chosen.length > 0 || field.isRequired ? chosen : null;
    },
  };
}

export function questionForm(question: Question, answer: (verdict: Verdict) => Promise<void>): HTMLElement {
  const rows = question.fields.map((field, at) => {
    const isOptional = !field.isRequired && !choiceOf(question);
    const label = [
      element('bdi', {}, field.label),
      isOptional && element('span', { className: 'muted' }, ' (optional)'),
    ];
    const control = controlFor(field, `field-${at}`, label, member(question.values, field.name));
    const hint = element('p', { id: `hint-${at}`, className: 'muted', dir: 'auto' }, field.description);
    const fault = element('p', { id: `fault-${at}`, className: 'problem' });
    control.node.append(hint, fault);
    control.input.setAttribute('aria-describedby', `${hint.id} ${fault.id}`);
    return { ...control, field, fault };
  });
  const problem = element('p', { className: 'problem', role: 'alert' });
  const send = (verdict: Verdict): void => void submitting(form, problem, () => answer(verdict));

  function accept(event: Event): void {
    event.preventDefault();
    const values = Object.fromEntries(rows.map(({ field, read }) => [field.name, read()]));
    const problems = problemsWith([question], [{ type: 'accept', values }]);
    for (const { field, input, fault } of rows) {
      fault.textContent = problems.find((each) => each.field === field.name)?.message ?? '';
      input.ariaInvalid = String(fault.textContent !== '');
    }
    problem.textContent = problems.find((each) => each.field === undefined)?.message ?? '';
    if (problems.length === 0) send({ type: 'accept', values });
    else rows.find(({ fault }) => fault.textContent)?.input.focus();
  }

  const form = element(
    'form',
    { className: 'panel', noValidate: true, onsubmit: accept },
    element('h2', {}, 'Your answer'),
    ...rows.map(({ node }) => node),
    problem,
    element(
      'div',
      { className: 'actions' },
      element('button', { type: 'button', onclick: () => send({ type: 'reject' }) }, 'Decline'),
      element('button', { className: 'primary' }, rows.length > 0 ? 'Send answer' : 'Accept'),
    ),
  );
  return form;
}
