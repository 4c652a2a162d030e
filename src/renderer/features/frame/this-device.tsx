import type { ReactNode } from 'react';
import { call, useApi } from '../../core/api.ts';
import { formatDate } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Muted } from '../../ui/layout.tsx';
import { Card, Page, Section, Setting } from '../../ui/page.tsx';
import { Badge, Callout } from '../../ui/status.tsx';

function Unpair(): ReactNode {
  return (
    <FormDialog
      title="Unpair this device?"
      action="Unpair"
      danger
      confirms
      onSubmit={() => call('devices.signOut', {})}
    >
      <Muted>It needs a new link from your computer to open the inbox again.</Muted>
    </FormDialog>
  );
}

/** Stands in for Settings, and for every other page that a device cannot use. */
export function ThisDevice(): ReactNode {
  const ui = useUi();
  const device = useApi('devices.self', {});
  if (!device) return null;
  return (
    <Page title="Settings">
      <Callout tone="neutral">
        Settings, agents, keys, rules, saved replies and backups are changed on the computer that has your
        inbox, in the Intray app or with the <code>intray</code> command.
      </Callout>
      <Section title="This device" leads>
        <Card>
          <Setting title={device.name} about={device.pairedAt && `Paired on ${formatDate(device.pairedAt)}.`}>
            <Button variant="danger" onPress={() => ui.open(<Unpair />)}>
              Unpair…
            </Button>
          </Setting>
        </Card>
      </Section>
      <Section
        title="Permission requests"
        about="Whether this device may let a coding agent run what it asks to."
        actions={
          <Badge
            tone={device.mayAcceptHooks ? 'good' : 'neutral'}
            label={device.mayAcceptHooks ? 'May approve' : 'May only reject'}
          />
        }
      >
        {!device.mayAcceptHooks && (
          <>
            <Muted>
              To allow it, open Settings › Devices in the Intray app. With no app, start Intray once like
              this.
            </Muted>
            <Code what="Command" text={`intray serve --accept-hooks-on ${device.id}`} />
          </>
        )}
      </Section>
    </Page>
  );
}
