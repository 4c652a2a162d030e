// What every way of making a key shares: its expiry, and the dialog that shows it.
import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Key, NewKey } from '../../../contract/contacts.ts';
import { examplesFor, keyBlockFor } from '../../../shared/key-block.ts';
import { DAY } from '../../../shared/clock.ts';
import { useApi } from '../../core/api.ts';
import { counted } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Select, type Values } from '../../ui/form.tsx';
import { Inline, Muted } from '../../ui/layout.tsx';
import { Callout } from '../../ui/status.tsx';
import { Tabs } from '../../ui/tabs.tsx';

const LIFETIMES = {
  never: 'Never',
  '1d': 'In a day',
  '7d': 'In a week',
  '30d': 'In 30 days',
  '365d': 'In a year',
};

/** A key that `replaces` an expiring one lasts as long by default. */
export function ExpiryField({ replaces }: { replaces?: Key }): ReactNode {
  const days =
    replaces?.expiresAt && Math.max(1, Math.round((replaces.expiresAt - replaces.createdAt) / DAY));
  const options: Record<string, string> = days
    ? { same: `In ${counted(days, 'day')}, as before`, ...LIFETIMES }
    : LIFETIMES;
  return <Select name="lifetime" label="Key expires" options={options} />;
}

export function expiryOf(values: Values): number | null | undefined {
  const lifetime = values.text('lifetime');
  if (lifetime === 'same') return undefined;
  return lifetime === 'never' ? null : Date.now() + Number.parseInt(lifetime) * DAY;
}

/** The one time that a key's secret is shown. */
export function NewKeyDialog({ made: { address, key, name } }: { made: NewKey }): ReactNode {
  const ui = useUi();
  const isLocal = useApi('status.get', {})?.publicAddress === null;
  const { mcp, curl, javascript, python } = examplesFor(address, key);
  const block = keyBlockFor(address, key);
  return (
    <Dialog title={`Invitation for ${name}`} wide sticky>
      <Muted>
        Send it over a channel that you trust. The key is shown only now; Intray keeps just its hash.
      </Muted>
      {isLocal && (
        <Callout tone="accent">
          This address works on this computer only. Connect a relay in Settings to be reached from anywhere.
        </Callout>
      )}
      <Tabs
        label="Ways to share it"
        panels={{
          Invitation: <Code what="Text" text={block} />,
          Key: <Code what="Key" text={key} />,
          MCP: <Code what="Config" text={mcp} />,
          curl: <Code what="Example" text={curl} />,
          JavaScript: <Code what="Example" text={javascript} />,
          Python: <Code what="Example" text={python} />,
        }}
      />
      <Inline end>
        <Button onPress={ui.close}>Done</Button>
        <Button variant="primary" icon={Copy} autoFocus onPress={() => ui.copy(block, 'Invitation')}>
          Copy invitation
        </Button>
      </Inline>
    </Dialog>
  );
}
