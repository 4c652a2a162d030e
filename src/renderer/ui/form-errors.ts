// Finds the field that a form's error is about, and brings it into view.
import { IntrayError, messageOf } from '../../shared/errors.ts';

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const controlsOf = (form: HTMLFormElement): Control[] => [
  ...form.querySelectorAll<Control>('input:not([type=hidden]), textarea, select'),
];

/** A control stands for the input whose path holds its name, or its `data-field` if it has one. */
function controlFor(form: HTMLFormElement, path: string): Control | undefined {
  const fieldOf = (control: Control): string => control.dataset.field ?? control.name;
  const controls = controlsOf(form);
  return (
    controls.find((control) => `.${path}.`.startsWith(`.${fieldOf(control)}.`)) ??
    controls.find((control) => `.${path}.`.includes(`.${fieldOf(control)}.`))
  );
}

export interface FormProblem {
  text: string;
  /** The id of the control at fault, whose field shows the text. With none, the form does. */
  controlId?: string | undefined;
}

function reveal(control: Control, text: string): FormProblem {
  control.closest('details')?.setAttribute('open', '');
  control.focus({ preventScroll: true });
  control.scrollIntoView({ block: 'center' });
  return { text, controlId: control.id || undefined };
}

/** Explains the first value that breaks its control's own rules, if any does, and goes to it. */
export function revealInvalid(form: HTMLFormElement): FormProblem | undefined {
  const control = controlsOf(form).find(({ validity }) => !validity.valid);
  return control && reveal(control, control.validationMessage);
}

/** Explains why the service refused the form, and goes to the field that it named. */
export function revealError(form: HTMLFormElement, error: unknown): FormProblem {
  const field = error instanceof IntrayError ? error.details.field : undefined;
  const control = field === undefined ? undefined : controlFor(form, field);
  return control ? reveal(control, messageOf(error)) : { text: messageOf(error) };
}
