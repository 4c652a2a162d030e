import type { ReactNode } from 'react';
import { choicesSchema, formContent } from '../../../a2a/model/decisions/ask.ts';
import { DECISION_LIMITS } from '../../../a2a/model/decisions/model.ts';
import { IntrayError } from '../../../shared/errors.ts';
import { call } from '../../core/api.ts';
import { seenOf } from '../../core/seen.ts';
import { nameOf } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import type { Row } from '../../core/view.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextArea, type Values } from '../../ui/form.tsx';
import type { RowChange } from '../list/use-selection.ts';

interface Props {
  row: Row;
  /** What the owner has written in the composer, which becomes the question. */
  text: string;
  file: (rowChange: RowChange) => void;
}

export function OfferChoices({ row, text, file }: Props): ReactNode {
  const ui = useUi();
  const { id, contact } = row.task;
  async function ask(values: Values): Promise<void> {
    // A pasted list brings its bullets or numbers, and the choices are numbered anyway.
    const lines = values
      .text('choices')
      .split('\n')
      .map((line) => line.trim().replace(/^(?:[-*•]|\d{1,2}[.)])\s+/, ''));
    const choices = [...new Set(lines.filter(Boolean))];
    if (choices.length < 2 || choices.length > DECISION_LIMITS.options)
      throw new IntrayError(
        'invalid_params',
        `Give 2 to ${DECISION_LIMITS.options} choices, one on each line.`,
        { field: 'choices' },
      );
    const content = formContent(values.text('question'), choicesSchema(choices));
    const sent = await call('tasks.answer', {
      ...content,
      id,
      kind: 'ask',
      seen: seenOf(row),
      undoable: true,
    });
    if (text) ui.unsent.change(id, { text: '' });
    ui.close();
    file({ rows: [row], change: () => Promise.resolve(sent), toastText: () => `Asked ${nameOf(contact)}` });
  }
  return (
    <FormDialog title="Offer choices" action="Send question" onSubmit={ask}>
      <TextArea name="question" label="Question" defaultValue={text} required autoFocus={!text} />
      <TextArea
        name="choices"
        label="Choices"
        hint="One on each line. Another Intray shows them as buttons, and any other caller as a list."
        required
        autoFocus={Boolean(text)}
      />
    </FormDialog>
  );
}
