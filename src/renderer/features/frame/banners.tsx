import type { ReactNode } from 'react';
import { call, useApi } from '../../core/api.ts';
import { useSession } from '../../core/session.ts';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/status.tsx';
import styles from './frame.module.css';

/** What the owner must know wherever they are. */
export function Banners(): ReactNode {
  const session = useSession();
  const settings = useApi('settings.get', {});
  const relay = useApi('status.get', {})?.relay;
  const resume = (): void =>
    session.act(
      () => call('settings.set', { restoredAt: null, respondersPaused: false, webhooksPaused: false }),
      'Responders, webhooks and the outbox are running again',
    );
  return (
    <div className={styles.banners}>
      {settings?.restoredAt != null && (
        <Notice
          tone="warn"
          actions={
            <>
              <Button onPress={() => session.go('deliveries')}>See what is owed</Button>
              <Button onPress={resume}>Resume</Button>
            </>
          }
        >
          Your inbox is restored. Responders, webhooks and the outbox are paused until you have looked.
        </Notice>
      )}
      {relay?.stopped && (
        <Notice
          tone="bad"
          actions={
            <Button onPress={() => session.go('settings', { section: 'address' })}>Relay settings</Button>
          }
        >
          {relay.problem}
        </Notice>
      )}
    </div>
  );
}
