import { ChevronRight } from 'lucide-react';
import {
  type ClipboardEvent,
  type ComponentProps,
  createContext,
  type ReactNode,
  use,
  useId,
  useState,
} from 'react';
import { useUi } from '../core/ui-controller.ts';
import { markSaved } from '../core/unloading.ts';
import { Button } from './button.tsx';
import { classes } from './classes.ts';
import { type FormProblem, revealError, revealInvalid } from './form-errors.ts';
import styles from './form.module.css';
import { Callout } from './status.tsx';

/** A form's fields, by name. */
export class Values {
  readonly #data: FormData;

  constructor(form: HTMLFormElement, submitter?: HTMLElement | null) {
    this.#data = new FormData(form, submitter);
  }

  exact(name: string): string {
    const value = this.#data.get(name);
    return typeof value === 'string' ? value : '';
  }

  text(name: string): string {
    return this.exact(name).trim();
  }

  /** Null for an empty field. */
  number(name: string): number | null {
    return this.text(name) ? Number(this.text(name)) : null;
  }

  has(name: string): boolean {
    return this.#data.has(name);
  }

  all(name: string): string[] {
    return this.#data.getAll(name).filter((value) => typeof value === 'string');
  }
}

const FormState = createContext<{ busy: boolean; error: FormProblem | null }>({ busy: false, error: null });

interface FormProps {
  onSubmit: (values: Values, form: HTMLFormElement) => Promise<unknown>;
  /** The toast to show on success. */
  done?: string;
  onInput?: (values: Values) => void;
  children: ReactNode;
}

/** A form that keeps its input when submitting fails, and shows the error under the field at fault, or else above its `Actions`. */
export function Form({ onSubmit, done, onInput, children }: FormProps): ReactNode {
  const ui = useUi();
  const [state, setState] = useState(use(FormState));

  async function submit(form: HTMLFormElement, submitter: HTMLElement | null): Promise<void> {
    if (state.busy) return;
    // An earlier "Saved" must not stand beside this attempt's error.
    const toast = ui.toast.get();
    if (toast?.tone === 'plain' && !toast.canUndo) ui.toast.set(null);
    const invalid = revealInvalid(form);
    if (invalid) return setState({ busy: false, error: invalid });
    const values = new Values(form, submitter);
    setState({ busy: true, error: null });
    try {
      await onSubmit(values, form);
      markSaved(form);
      await ui.refresh();
      if (done) ui.say(done);
      setState({ busy: false, error: null });
    } catch (error) {
      setState({ busy: false, error: revealError(form, error) });
    }
  }

  return (
    <form
      className={styles.form}
      // The browser's own check says nothing about a field in a folded section.
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        void submit(event.currentTarget, event.nativeEvent.submitter);
      }}
      onInput={({ currentTarget }) => onInput?.(new Values(currentTarget))}
      onKeyDownCapture={(event) => {
        if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.nativeEvent.isComposing)
          return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
    >
      <FormState value={state}>{children}</FormState>
    </form>
  );
}

export function useIsBusy(): boolean {
  return use(FormState).busy;
}

export function FormError(): ReactNode {
  const { error } = use(FormState);
  return error && !error.controlId && <Callout tone="bad">{error.text}</Callout>;
}

export function Actions({ children, end }: { children: ReactNode; end?: boolean }): ReactNode {
  return (
    <>
      <FormError />
      <div className={classes(styles.actions, end && styles.end)}>{children}</div>
    </>
  );
}

export function Submit(props: ComponentProps<typeof Button>): ReactNode {
  return <Button variant="primary" {...props} type="submit" isPending={useIsBusy()} />;
}

/** Ends a form whose one action is to save. */
export function SaveAction(): ReactNode {
  return (
    <Actions>
      <Submit variant="plain">Save</Submit>
    </Actions>
  );
}

/** An `onPaste` for a one-line field, which would run the lines of a pasted block together. */
export const takesLines =
  (take: (text: string) => void) =>
  (event: ClipboardEvent): void => {
    const pasted = event.clipboardData.getData('text').trim();
    if (!pasted.includes('\n')) return;
    event.preventDefault();
    take(pasted);
  };

/** Fields side by side, where there is room. */
export function FieldRow({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.row}>{children}</div>;
}

interface Labelled {
  label: string;
  hint?: ReactNode;
}

interface ControlProps {
  id: string;
  className: string;
  'aria-describedby': string | undefined;
  'aria-invalid': boolean;
}

function Field({
  label,
  hint,
  mono,
  children,
}: Labelled & { mono?: boolean | undefined; children: (props: ControlProps) => ReactNode }): ReactNode {
  const id = useId();
  const { error } = use(FormState);
  const problem = error?.controlId === id ? error.text : undefined;
  const hintId = hint || problem ? `${id}-hint` : undefined;
  return (
    <div className={styles.field}>
      <label htmlFor={id}>{label}</label>
      {children({
        id,
        className: classes(styles.control, mono && styles.mono),
        'aria-describedby': hintId,
        'aria-invalid': Boolean(problem),
      })}
      {problem && (
        <small id={hintId} className={styles.problem} role="alert">
          {problem}
        </small>
      )}
      {hint && !problem && <small id={hintId}>{hint}</small>}
    </div>
  );
}

export function TextField({ label, hint, ...input }: Labelled & ComponentProps<'input'>): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(control) => <input dir="auto" spellCheck={false} {...control} {...input} />}
    </Field>
  );
}

export function TextArea({
  label,
  hint,
  mono,
  ...area
}: Labelled & { mono?: boolean } & ComponentProps<'textarea'>): ReactNode {
  return (
    <Field label={label} hint={hint} mono={mono}>
      {(control) => <textarea dir="auto" spellCheck={!mono} {...control} {...area} />}
    </Field>
  );
}

interface SelectProps<Value extends string> {
  /** Each value with its label. */
  options: Record<Value, string>;
  name?: string;
  value?: NoInfer<Value>;
  defaultValue?: NoInfer<Value>;
  onChange?: (value: NoInfer<Value>) => void;
}

/** A select with no visible label of its own. */
export function BareSelect<Value extends string>({
  options,
  onChange,
  ...select
}: SelectProps<Value> & (ControlProps | { 'aria-label': string })): ReactNode {
  const isOption = (value: string): value is Value => Object.hasOwn(options, value);
  return (
    <select
      className={styles.control}
      {...select}
      onChange={({ target: { value } }) => isOption(value) && onChange?.(value)}
    >
      {Object.entries<string>(options).map(([value, words]) => (
        <option key={value} value={value}>
          {words}
        </option>
      ))}
    </select>
  );
}

export function Select<Value extends string>({
  label,
  hint,
  ...select
}: Labelled & SelectProps<Value>): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(control) => <BareSelect {...control} {...select} />}
    </Field>
  );
}

export function Checkbox({ label, hint, ...input }: Labelled & ComponentProps<'input'>): ReactNode {
  return (
    <label className={styles.checkbox}>
      <input type="checkbox" {...input} />
      <span>
        <bdi>{label}</bdi>
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

export function FilterField({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}): ReactNode {
  return (
    <input
      className={classes(styles.control, styles.filter)}
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}

/** Fields that most owners never need. */
export function Disclosure({
  title,
  open,
  children,
}: {
  title: string;
  open?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <details className={styles.disclosure} open={open}>
      <summary>
        <ChevronRight /> {title}
      </summary>
      <div className={styles.form}>{children}</div>
    </details>
  );
}
