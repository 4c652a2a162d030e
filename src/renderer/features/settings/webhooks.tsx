import type { ReactNode } from 'react';
import { call, useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { FieldRow, Form, FormError, Submit, TextField } from '../../ui/form.tsx';
import { Card, Section, Setting } from '../../ui/page.tsx';
import { Toggle } from './toggle.tsx';

export function Webhooks(): ReactNode {
  const ui = useUi();
  const hosts = useApi('webhooks.allowed', {}) ?? [];
  return (
    <>
      <Section
        title="Webhooks"
        leads
        about="Callers can ask to be told when you answer."
        actions={<CommandButton command="go.deliveries">See deliveries</CommandButton>}
      >
        <Card>
          <Toggle
            name="webhooksPaused"
            title="Pause webhooks and the outbox"
            about="Nothing is lost: they go out when you resume."
          />
        </Card>
      </Section>
      <Section
        title="Private hosts"
        about="Webhooks go to public https addresses only. List a private or plain-HTTP host here to let your callers’ webhooks reach it."
      >
        <Card>
          {hosts.map((host) => (
            <Setting key={host} title={host}>
              <Button
                variant="quiet"
                aria-label={`Remove ${host}`}
                onPress={() => ui.act(() => call('webhooks.disallow', { host }), `Removed ${host}`)}
              >
                Remove
              </Button>
            </Setting>
          ))}
          <Form
            onSubmit={async (values, form) => {
              await call('webhooks.allow', { host: values.text('host') });
              form.reset();
            }}
          >
            <FieldRow>
              <TextField name="host" label="Host" placeholder="localhost:8080" required />
              <Submit variant="plain">Allow</Submit>
            </FieldRow>
            <FormError />
          </Form>
        </Card>
      </Section>
    </>
  );
}
