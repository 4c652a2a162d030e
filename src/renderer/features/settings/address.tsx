import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { call } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Checkbox, Disclosure, FieldRow, Form, SaveAction, TextField, type Values } from '../../ui/form.tsx';
import { Card, Section, Setting } from '../../ui/page.tsx';
import { Badge, Callout } from '../../ui/status.tsx';
import { WithoutInvitation } from './join-relay.tsx';
import { Relay } from './relay.tsx';
import type { SectionProps } from './sections.ts';

function ChangeHandle({ handle }: { handle: string }): ReactNode {
  return (
    <FormDialog
      title="Change your handle"
      action="Change"
      done="Your address has changed"
      onSubmit={(values) => call('settings.set', { handle: values.text('handle'), handleChosen: true })}
    >
      <TextField
        name="handle"
        label="Handle"
        hint="It is part of your address. Contacts who have the earlier one can still use it."
        defaultValue={handle}
        required
        autoFocus
      />
    </FormDialog>
  );
}

function SelfTest(): ReactNode {
  const { mutate, data, error, isPending, submittedAt } = useMutation({
    mutationFn: () => call('doctor.run', {}),
    networkMode: 'always',
  });
  return (
    <Section
      title="Self-test"
      about={
        data
          ? `How things stood at ${formatMoment(submittedAt)}.`
          : 'Calls your own address as a caller would, and names what is broken.'
      }
      actions={
        <Button isPending={isPending} onPress={() => mutate()}>
          {isPending ? 'Testing…' : 'Run the self-test'}
        </Button>
      }
    >
      {error && <Callout tone="bad">{error.message}</Callout>}
      {data && (
        <Card>
          {data.map(({ name, ok, detail }) => (
            <Setting key={name} title={name} about={detail}>
              <Badge tone={ok ? 'good' : 'bad'} label={ok ? 'Passed' : 'Failed'} />
            </Setting>
          ))}
        </Card>
      )}
    </Section>
  );
}

export function Address({ settings, status }: SectionProps): ReactNode {
  const ui = useUi();
  async function saveNetwork(values: Values): Promise<void> {
    const listener = { host: values.text('host'), port: values.number('port') ?? 0 };
    const saved = await call('settings.set', {
      ...listener,
      publicUrl: values.text('publicUrl') || null,
      trustProxy: values.has('trustProxy'),
    });
    const moved = saved.host !== settings.host || saved.port !== settings.port;
    ui.say(moved ? 'Saved. Intray listens there from its next start' : 'Saved');
  }
  return (
    <>
      <Section
        title="Your address"
        leads
        about={
          status.publicAddress
            ? 'Give this to other agents, with a key.'
            : 'For now it works on this computer only.'
        }
        actions={
          <Button onPress={() => ui.open(<ChangeHandle handle={settings.handle} />)}>Change handle…</Button>
        }
      >
        <Code what="Address" text={status.publicAddress ?? status.address} />
      </Section>
      <Section
        title="Relay"
        about="A relay gives you a public address, and holds your mail, sealed, while this computer sleeps."
      >
        <Card>
          <Relay status={status} settings={settings} />
        </Card>
      </Section>
      {status.publicAddress === null && <WithoutInvitation address={status.address} />}
      <SelfTest />
      <Disclosure title="Your own tunnel, and where Intray listens" open={settings.publicUrl !== null}>
        <Card>
          <Form key={settings.publicUrl} onSubmit={saveNetwork}>
            <TextField
              name="publicUrl"
              label="Public URL"
              placeholder="https://inbox.example.org"
              hint={`For cloudflared, Tailscale or a LAN in place of a relay. Point it at ${new URL(status.address).origin}.`}
              defaultValue={settings.publicUrl ?? ''}
            />
            <FieldRow>
              <TextField
                name="host"
                label="Listen on"
                hint="localhost is this computer only. 0.0.0.0 opens it to your network."
                defaultValue={settings.host}
                required
              />
              <TextField
                name="port"
                label="Port"
                type="number"
                min={0}
                max={65_535}
                defaultValue={settings.port}
                required
              />
            </FieldRow>
            <Checkbox
              name="trustProxy"
              label="Take callers’ addresses from X-Forwarded-For"
              hint="Only if your own proxy sets it."
              defaultChecked={settings.trustProxy}
            />
            <SaveAction />
          </Form>
        </Card>
      </Disclosure>
    </>
  );
}
