import type { ReactNode } from 'react';
import type { Remote } from '../../../contract/outbound.ts';
import { forgetWarning } from '../../../shared/owner-text.ts';
import { call, useApi } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Muted } from '../../ui/layout.tsx';
import { Card, Section, Setting } from '../../ui/page.tsx';
import { Badge, Callout } from '../../ui/status.tsx';
import { KeyTable } from '../contacts/keys.tsx';

function ForgetRemote({
  remote: { name, address, contactId, hasKey, openTasks },
}: {
  remote: Remote;
}): ReactNode {
  return (
    <FormDialog
      title={`Forget ${name}?`}
      action="Forget"
      danger
      confirms
      done="Forgotten"
      onSubmit={() => call('outbound.forget', { address: contactId ?? address })}
    >
      <Muted>
        {hasKey ? 'The key for this address is erased.' : 'The address leaves your list.'} The tasks that you
        sent stay.
      </Muted>
      {openTasks > 0 && <Callout tone="warn">{forgetWarning(openTasks, hasKey)}</Callout>}
    </FormDialog>
  );
}

export function AllKeys(): ReactNode {
  const ui = useUi();
  const remotes = useApi('outbound.remotes', {});
  const keys = useApi('keys.list', {});
  async function copyToken(): Promise<void> {
    const { token, expiresAt } = await call('keys.ownerToken', {});
    await call('desktop.copy', { text: token });
    ui.say(`Token copied. It works until ${formatMoment(expiresAt)}`);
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
      {remotes && remotes.length > 0 && (
        <Section title="Addresses that you write to">
          <Card>
            {remotes.map((remote) => (
              <Setting key={remote.id} title={remote.name} about={remote.address}>
                {remote.hasKey && <Badge tone="neutral" label="Key kept" />}
                <Button
                  variant="quiet"
                  aria-label={`Forget ${remote.name}`}
                  onPress={() => ui.open(<ForgetRemote remote={remote} />)}
                >
                  Forget
                </Button>
              </Setting>
            ))}
          </Card>
        </Section>
      )}
      <Section title="Calling your own address">
        <Card>
          <Setting
            title="Owner’s token"
            about="A short-lived bearer token, for scripts and for trying a client."
          >
            <Button onPress={() => void ui.attempt(copyToken)}>Copy a token</Button>
          </Setting>
          <Setting title="Test task" about="Goes through the real endpoint, as any caller’s would.">
            <Button
              onPress={() => ui.act(async () => ui.openTask((await call('status.sendTestTask', {})).id))}
            >
              Send a test task
            </Button>
          </Setting>
        </Card>
      </Section>
    </>
  );
}
