import type { ReactNode } from 'react';
import { call } from '../../core/api.ts';
import { Actions, FieldRow, Form, Submit, TextField } from '../../ui/form.tsx';
import { Card, Section } from '../../ui/page.tsx';
import { type SectionProps, Toggle } from './toggle.tsx';

export function MailRules({ settings }: SectionProps): ReactNode {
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
              call('settings.set', { failedCredentialsPerMinute: values.number('failures') ?? 0 })
            }
          >
            <TextField
              name="failures"
              label="Wrong keys allowed a minute"
              hint="Past this, wrong keys are told to slow down. A valid key is never locked out."
              type="number"
              min={0}
              required
              defaultValue={settings.failedCredentialsPerMinute}
            />
            <Actions>
              <Submit variant="plain">Save</Submit>
            </Actions>
          </Form>
        </Card>
      </Section>
      <Section title="How long tasks last" about="When an open task runs out of time, its sender is told.">
        <Card>
          <Form
            done="Saved"
            onSubmit={(values) =>
              call('settings.set', {
                unansweredDays: values.number('unanswered') ?? undefined,
                requestDays: values.number('requests') ?? undefined,
                retentionDays: values.number('retention'),
              })
            }
          >
            <FieldRow>
              <TextField
                name="unanswered"
                label="Days unanswered"
                type="number"
                min={1}
                required
                defaultValue={settings.unansweredDays}
              />
              <TextField
                name="requests"
                label="Days in Requests"
                type="number"
                min={1}
                required
                defaultValue={settings.requestDays}
              />
              <TextField
                name="retention"
                label="Days kept when finished"
                hint="Older ones are erased."
                type="number"
                min={1}
                placeholder="For ever"
                defaultValue={settings.retentionDays ?? ''}
              />
            </FieldRow>
            <Actions>
              <Submit variant="plain">Save</Submit>
            </Actions>
          </Form>
        </Card>
      </Section>
    </>
  );
}
