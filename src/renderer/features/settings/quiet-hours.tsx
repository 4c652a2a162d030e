import type { ReactNode } from 'react';
import { joinQuietHours, splitQuietHours } from '../../../contract/quiet-hours.ts';
import { call } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { FieldRow, Select, TextField } from '../../ui/form.tsx';
import { Setting } from '../../ui/page.tsx';
import { Muted } from '../../ui/layout.tsx';

const shown = (time: string): string =>
  new Date(`2000-01-01T${time}`).toLocaleTimeString(undefined, { timeStyle: 'short' });

function QuietHoursDialog({ setting }: { setting: string | null }): ReactNode {
  const { from, to, timeZone = '' } = splitQuietHours(setting ?? '22:00-07:00');
  const zones = [...new Set([timeZone, ...Intl.supportedValuesOf('timeZone')])].filter(Boolean).toSorted();
  return (
    <FormDialog
      title="Quiet hours"
      action="Save"
      onSubmit={(values) =>
        call('settings.set', {
          quietHours: joinQuietHours({
            from: values.text('from'),
            to: values.text('quietHours'),
            timeZone: values.text('timeZone'),
          }),
        })
      }
    >
      <Muted>
        Notifications wait until the end. An agent on this computer that waits for you still shows one,
        without a sound.
      </Muted>
      <FieldRow>
        <TextField name="from" label="From" type="time" defaultValue={from} required autoFocus />
        <TextField name="quietHours" label="To" type="time" defaultValue={to} required />
      </FieldRow>
      <Select
        name="timeZone"
        label="Time zone"
        options={{
          '': 'Same as this computer',
          ...Object.fromEntries(zones.map((zone) => [zone, zone.replaceAll('_', ' ')])),
        }}
        defaultValue={timeZone as ''}
      />
    </FormDialog>
  );
}

export function QuietHoursSetting({ setting }: { setting: string | null }): ReactNode {
  const ui = useUi();
  const range = setting === null ? null : splitQuietHours(setting);
  return (
    <Setting
      title="Quiet hours"
      about={
        range
          ? `Every day from ${shown(range.from)} to ${shown(range.to)}${range.timeZone ? `, ${range.timeZone} time` : ''}.`
          : 'A time of day in which notifications wait.'
      }
    >
      {range && (
        <Button variant="quiet" onPress={() => ui.act(() => call('settings.set', { quietHours: null }))}>
          Turn off
        </Button>
      )}
      <Button onPress={() => ui.open(<QuietHoursDialog setting={setting} />)}>
        {range ? 'Change' : 'Set hours'}
      </Button>
    </Setting>
  );
}
