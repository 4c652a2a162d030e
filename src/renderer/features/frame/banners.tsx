import type { ReactNode } from 'react';
import { call, useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Callout } from '../../ui/status.tsx';
import styles from './frame.module.css';

/** Warnings that show on every page. */
export function Banners(): ReactNode {
  const ui = useUi();
  const settings = useApi('settings.get', {});
  const relay = useApi('status.get', {})?.relay;
  const resume = (): void =>
    ui.act(
      () => call('settings.set', { restoredAt: null, respondersPaused: false, webhooksPaused: false }),
      'Responders, webhooks and the outbox are running again',
    );
  return (
    <div className={styles.banners}>
      {settings?.restoredAt != null && (
        <Callout
          tone="warn"
          actions={
            <>
              <Button onPress={() => ui.go('deliveries')}>See what is owed</Button>
              <Button onPress={resume}>Resume</Button>
            </>
          }
        >
          Your inbox is restored. Responders, webhooks and the outbox are paused until you have looked.
        </Callout>
      )}
      {relay?.stopped && (
        <Callout
          tone="bad"
          actions={<Button onPress={() => ui.go('settings', { section: 'address' })}>Relay settings</Button>}
        >
          {relay.problem}
        </Callout>
      )}
    </div>
  );
}
