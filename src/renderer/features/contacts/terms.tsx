// The fields and notices that every way of making a contact shares.
import type { ReactNode } from 'react';
import type { Candidate } from '../../../contract/introductions.ts';
import { useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Checkbox, Select } from '../../ui/form.tsx';
import { Callout } from '../../ui/status.tsx';
import styles from './contacts.module.css';

export function AgentField(): ReactNode {
  const agents = useApi('agents.list', {}) ?? [];
  return (
    agents.length > 1 && (
      <Select
        name="agent"
        label="Writes to"
        options={Object.fromEntries(agents.map(({ slug }) => [slug, slug]))}
        defaultValue={agents.find((agent) => agent.isDefault)?.slug}
      />
    )
  );
}

export function ScreenedField({ defaultChecked }: { defaultChecked?: boolean }): ReactNode {
  return (
    <Checkbox
      name="screened"
      label="Screen their tasks"
      hint="Each waits in Requests until you approve it."
      defaultChecked={defaultChecked}
    />
  );
}

/** Someone else chose it, so it is drawn left to right in a face whose letters differ. */
export function TheirAddress({ address }: { address: string }): ReactNode {
  return (
    <code className={styles.address} dir="ltr">
      {address}
    </code>
  );
}

export function LookAlikeNotice({ candidate: { lookAlikes } }: { candidate: Candidate }): ReactNode {
  return (
    lookAlikes.length > 0 && (
      <Callout tone="warn">
        <strong>This may not be who you think.</strong> You have a contact with a similar name, and this is
        not their address.
        {lookAlikes.map(({ id, name, address }) => (
          <span key={id} className={styles.line}>
            <bdi>{name}</bdi>{' '}
            {address ? (
              <>
                is at <TheirAddress address={address} />
              </>
            ) : (
              'has given no address'
            )}
          </span>
        ))}
      </Callout>
    )
  );
}

/** Shown only to an owner who has no public address. `children` says what follows from that. */
export function NoPublicAddress({ children }: { children: ReactNode }): ReactNode {
  const ui = useUi();
  if (useApi('status.get', {})?.publicAddress !== null) return null;
  function getOne(): void {
    ui.close();
    ui.go('settings', { section: 'address' });
  }
  return (
    <Callout tone="accent" actions={<Button onPress={getOne}>Get an address</Button>}>
      You have no public address, so {children}
    </Callout>
  );
}
