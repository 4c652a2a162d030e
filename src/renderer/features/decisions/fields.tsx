// The controls for a form's fields and an action's arguments.
import { type ReactNode, useId } from 'react';
import type { Json } from '../../../a2a/model/a2a-types.ts';
import { isSame, listOf, member } from '../../../a2a/model/decisions/json.ts';
import type { Field, Question } from '../../../a2a/model/decisions/model.ts';
import { revealHidden } from '../../../shared/hidden-characters.ts';
import { classes } from '../../ui/classes.ts';
import form from '../../ui/form.module.css';
import { Checkbox } from '../../ui/form.tsx';
import { Switch } from '../../ui/switch.tsx';
import styles from './decisions.module.css';
import { textFor } from './inputs.ts';
import { Value } from './values.tsx';

const INPUT_TYPES = new Map<string | undefined, string>([
  ['date', 'date'],
  ['date-time', 'datetime-local'],
]);

interface FieldProps {
  question: Question;
  field: Field;
  entered: Json | undefined;
  /** The value that an argument has been changed to. */
  changed: Json | undefined;
  problem: string | undefined;
  enter: (value: Json) => void;
}

function Control({ question, field, entered, problem, enter, id }: FieldProps & { id: string }): ReactNode {
  const start = member(question.values, field.name);
  const value = entered === undefined ? start : entered;
  const common = { id, 'aria-invalid': problem !== undefined, 'aria-describedby': `${id}-notes` };
  if (field.kind === 'switch') return <Switch label={field.label} on={value === true} onChange={enter} />;
  if (field.kind === 'one')
    return (
      <select
        {...common}
        className={form.control}
        value={field.options.findIndex((option) => isSame(option.value, value))}
        onChange={({ target }) => enter(field.options[Number(target.value)]?.value ?? null)}
      >
        <option value={-1}>Choose…</option>
        {field.options.map(({ label }, at) => (
          <option key={at} value={at}>
            {revealHidden(label)}
          </option>
        ))}
      </select>
    );
  if (field.kind === 'several') {
    const texts = new Set(listOf(value)?.map((each) => JSON.stringify(each)));
    const isOn = field.options.map((option) => texts.has(JSON.stringify(option.value)));
    const toggle = (at: number): void =>
      enter(field.options.filter((_, each) => isOn[each] !== (each === at)).map((option) => option.value));
    return (
      <div
        role="group"
        aria-label={field.label}
        className={styles.several}
        data-invalid={problem && true}
        tabIndex={-1}
      >
        {field.options.map(({ label }, at) => (
          <Checkbox key={at} label={revealHidden(label)} checked={isOn[at]} onChange={() => toggle(at)} />
        ))}
      </div>
    );
  }
  const typed = {
    ...common,
    dir: 'auto',
    spellCheck: false,
    value: typeof entered === 'string' ? entered : textFor(field, start),
    onChange: ({ target }: { target: { value: string } }) => enter(target.value),
  };
  if (field.kind === 'number')
    return <input {...typed} className={classes(form.control, styles.short)} inputMode="decimal" />;
  const type = field.kind === 'text' && INPUT_TYPES.get(field.format);
  if (type) return <input {...typed} className={classes(form.control, styles.short)} type={type} />;
  // A one-line input would drop the line ends of what is pasted into it.
  const isCode = field.kind === 'json' || (question.action !== null && typed.value.includes('\n'));
  return <textarea {...typed} className={classes(form.control, styles.text, isCode && form.mono)} rows={1} />;
}

export function DecisionField(props: FieldProps): ReactNode {
  const { question, field, changed, problem } = props;
  const id = useId();
  return (
    <div className={styles.field}>
      <p>
        <label htmlFor={id} dir="auto">
          {revealHidden(field.label)}
        </label>{' '}
        {question.action === null && !field.isRequired && field.kind !== 'switch' && <small>optional</small>}
      </p>
      <div>
        <Control {...props} id={id} />
        <div id={`${id}-notes`} className={styles.notes}>
          {problem && (
            <p className={styles.problem} role="alert">
              {revealHidden(problem)}
            </p>
          )}
          {!problem && changed !== undefined && (
            <Value
              name={field.name}
              value={member(question.values, field.name)}
              changed={changed}
              field={field}
            />
          )}
          <p dir="auto">{revealHidden(field.description)}</p>
        </div>
      </div>
    </div>
  );
}
