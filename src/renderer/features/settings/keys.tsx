import type { ReactNode } from 'react';
import { call, useApi } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import { useSession } from '../../core/session.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { Card, Section, Setting } from '../../ui/page.tsx';
import { KeyTable } from '../contacts/keys.tsx';

export function AllKeys(): ReactNode {
  const session = useSession();
  const keys = useApi('keys.list', {});
  async function copyToken(): Promise<void> {
    const { token, expiresAt } = await call('keys.ownerToken', {});
    await call('desktop.copy', { text: token });
    session.say(`Token copied. It works until ${formatMoment(expiresAt)}`);
  }
  return (
    <>
      <Section
        title="Keys"
        leads
        about={
          keys?.length === 0
            ? 'Nobody holds a key to your address yet.'
            : 'Each belongs to one contact and opens one agent.'
        }
        actions={<CommandButton command="app.invite">Invite a contact</CommandButton>}
      >
        {keys && keys.length > 0 && <KeyTable keys={keys} namesHolders />}
      </Section>
      <Section title="Calling your own address">
        <Card>
          <Setting
            title="Owner’s token"
            about="A short-lived bearer token, for scripts and for trying a client."
          >
            <Button onPress={() => void session.attempt(copyToken)}>Copy a token</Button>
          </Setting>
          <Setting title="Test task" about="Goes through the real endpoint, as any caller’s would.">
            <Button
              onPress={() =>
                session.act(async () => session.openTask((await call('status.sendTestTask', {})).id))
              }
            >
              Send a test task
            </Button>
          </Setting>
        </Card>
      </Section>
    </>
  );
}
