import type { ReactNode } from 'react';
import type { OutOfOffice } from '../../../a2a/model/out-of-office.ts';
import { DAY } from '../../../shared/clock.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { call } from '../../core/api.ts';
import { asDateTimeField } from '../../core/format.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { Checkbox, TextArea, TextField } from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';

const inAWeek = (): number => new Date(Date.now() + 7 * DAY).setHours(9, 0, 0, 0);

export function OutOfOfficeDialog({ note }: { note: OutOfOffice | null }): ReactNode {
  return (
    <FormDialog
      title="Away"
      action={note ? 'Save' : 'Turn on'}
      onSubmit={(values) =>
        call('outOfOffice.set', {
          until: new Date(values.text('until')).getTime(),
          text: values.text('text'),
          isPublic: values.has('isPublic'),
        })
      }
    >
      <Muted>
        Contacts get the date and your note with their receipt. Tasks stay open until at least{' '}
        {LIMITS.daysAfterReturn} days after you are back, unless their sender set a deadline.
      </Muted>
      <TextField
        name="until"
        label="Back on"
        type="datetime-local"
        defaultValue={asDateTimeField(note?.until ?? inAWeek())}
        required
        autoFocus
      />
      <TextArea name="text" label="Note" placeholder="Optional" defaultValue={note?.text} />
      <Checkbox
        name="isPublic"
        label="Show it to strangers too"
        hint="It then also appears on your address’s page, which anyone can open."
        defaultChecked={note?.isPublic}
      />
    </FormDialog>
  );
}
