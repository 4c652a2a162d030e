import { type ReactNode, useState } from 'react';
import type { Settings } from '../../../contract/settings.ts';
import { isRelayLink } from '../../../shared/relay-link.ts';
import { call } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { Dialog, FormDialog } from '../../ui/dialog.tsx';
import { Actions, FieldRow, Form, FormError, Submit, TextField, type Values } from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';
import { Card, Section, Setting } from '../../ui/page.tsx';

export function JoinRelay({ settings }: { settings: Settings }): ReactNode {
  const [pasted, setPasted] = useState('');
  async function join(values: Values): Promise<void> {
    const handle = values.text('handle');
    if (handle !== settings.handle) await call('settings.set', { handle, handleChosen: true });
    await call('relay.connect', { url: values.text('url'), invite: values.text('invite') || undefined });
  }
  return (
    <Form done="Connected to the relay" onSubmit={join} onInput={(values) => setPasted(values.text('url'))}>
      <FieldRow>
        <TextField
          name="url"
          label="Invitation link"
          placeholder="https://relay.example.org/join#invite_…"
          required
        />
        {!pasted && <Submit variant="plain">Connect</Submit>}
      </FieldRow>
      {pasted ? (
        <>
          <FieldRow>
            <TextField
              name="handle"
              label="Your handle there"
              hint="It is part of your address, and is fixed while you use the relay."
              defaultValue={settings.handle}
              required
            />
            {!isRelayLink(pasted) && (
              <TextField
                name="invite"
                label="Invitation code"
                hint="If you were given one apart from the address."
              />
            )}
          </FieldRow>
          <Actions>
            <Submit>Connect</Submit>
            <Muted>Its operator could read mail in passing, so join only a relay that you trust.</Muted>
          </Actions>
        </>
      ) : (
        <FormError />
      )}
    </Form>
  );
}

const ASK_A_FRIEND =
  'Could I have an invitation to your Intray relay? `intray relay invite` prints the link to send me.';

const RUN_A_RELAY = `cd deploy
echo RELAY_DOMAIN=relay.example.org > .env
docker compose up -d --build
docker compose exec relay intray relay invite`;

function OwnRelay(): ReactNode {
  return (
    <Dialog title="Run your own relay" wide>
      <p>
        You need a server with Docker, ports 80 and 443 open, and a domain name that points to it. Copy
        Intray’s source there, and run this in it with your own domain.
      </p>
      <Code what="Commands" text={RUN_A_RELAY} />
      <Muted>
        The last line prints your invitation link. Run it again for each friend. The manual’s page on the
        relay has a recipe without Docker.
      </Muted>
    </Dialog>
  );
}

function OwnTunnel({ origin }: { origin: string }): ReactNode {
  return (
    <FormDialog
      title="Use your own tunnel"
      action="Use this address"
      done="Saved. The self-test checks that it works"
      onSubmit={(values) => call('settings.set', { publicUrl: values.text('publicUrl') })}
    >
      <p>Point a tunnel at Intray. With Tailscale, for example:</p>
      <Code what="Command" text={`tailscale funnel --bg ${origin}`} />
      <TextField
        name="publicUrl"
        label="The tunnel’s address"
        placeholder="https://inbox.example.org"
        required
        autoFocus
      />
    </FormDialog>
  );
}

/** For an owner who has no public address. `address` is the local one. */
export function WithoutInvitation({ address }: { address: string }): ReactNode {
  const ui = useUi();
  return (
    <Section
      title="No invitation?"
      about="Intray has no relay of its own. There are three ways to be reached."
    >
      <Card>
        <Setting
          title="A friend’s relay"
          about="The quickest way. Ask a friend, team or community that runs one. They could read your mail in passing."
        >
          <Button onPress={() => ui.copy(ASK_A_FRIEND, 'Message')}>Copy a message to ask</Button>
        </Setting>
        <Setting
          title="Your own relay"
          about="It takes a small server and a domain name. Nobody else sees your mail, and you can invite friends."
        >
          <Button onPress={() => ui.open(<OwnRelay />)}>See how…</Button>
        </Setting>
        <Setting
          title="Your own tunnel"
          about="Tailscale or cloudflared, with no server. Nothing holds your mail, so callers get an error while this computer sleeps."
        >
          <Button onPress={() => ui.open(<OwnTunnel origin={new URL(address).origin} />)}>Set it up…</Button>
        </Setting>
      </Card>
    </Section>
  );
}
