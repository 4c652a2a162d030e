import type { ReactNode } from 'react';
import { dayLimitWarning } from '../../../shared/owner-text.ts';
import { call } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { FieldRow, Form, SaveAction, TextField, type Values } from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';
import { Card, Section } from '../../ui/page.tsx';
import type { SectionProps } from './sections.ts';
import { Toggle } from './toggle.tsx';

export function RequestsAndRetention({ settings }: SectionProps): ReactNode {
  const ui = useUi();

  async function saveDays(values: Values): Promise<void> {
    const limits = {
      unansweredDays: values.number('unansweredDays') ?? undefined,
      requestDays: values.number('requestDays') ?? undefined,
      retentionDays: values.number('retentionDays'),
    };
    const save = (): Promise<void> => call('settings.set', limits).then(() => ui.say('Saved'));
    const warning = dayLimitWarning(await call('settings.previewDayLimits', limits));
    if (!warning) return save();
    // The focus stays off the button, so that a second Enter on the form does not agree.
    ui.open(
      <FormDialog title="Lower the limit?" action="Lower it" danger onSubmit={save}>
        <Muted>{warning}</Muted>
      </FormDialog>,
    );
  }

  return (
    <>
      <Section
        title="Strangers"
        leads
        about="Whether an agent takes anonymous tasks at all is set under Agents."
      >
        <Card>
          <Toggle
            name="doorClosed"
            inverted
            title="The door is open"
            about="Only for agents that are open to anyone. Turn it off to refuse every new anonymous task."
          />
          <Form
            done="Saved"
            onSubmit={(values) =>
              call('settings.set', {
                failedCredentialsPerMinute: values.number('failedCredentialsPerMinute') ?? 0,
              })
            }
          >
            <TextField
              name="failedCredentialsPerMinute"
              label="Wrong keys allowed a minute"
              hint="Past this, wrong keys are told to slow down. A valid key is never locked out."
              type="number"
              min={0}
              required
              defaultValue={settings.failedCredentialsPerMinute}
            />
            <SaveAction />
          </Form>
        </Card>
      </Section>
      <Section title="How long tasks last" about="When an open task runs out of time, its sender is told.">
        <Card>
          <Form onSubmit={saveDays}>
            <FieldRow>
              <TextField
                name="unansweredDays"
                label="Days unanswered"
                type="number"
                min={1}
                required
                defaultValue={settings.unansweredDays}
              />
              <TextField
                name="requestDays"
                label="Days in Requests"
                type="number"
                min={1}
                required
                defaultValue={settings.requestDays}
              />
              <TextField
                name="retentionDays"
                label="Days kept when finished"
                hint="Older ones are erased."
                type="number"
                min={1}
                placeholder="For ever"
                defaultValue={settings.retentionDays ?? ''}
              />
            </FieldRow>
            <SaveAction />
          </Form>
        </Card>
      </Section>
    </>
  );
}
