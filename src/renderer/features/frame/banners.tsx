import type { ReactNode } from 'react';
import { type Pause, restorePauses } from '../../../contract/pauses.ts';
import { OUT_OF_REACH, pausesText, resumedText } from '../../../shared/owner-text.ts';
import { call, useApi } from '../../core/api.ts';
import { isDevice } from '../../core/device.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Muted } from '../../ui/layout.tsx';
import { Callout } from '../../ui/status.tsx';
import styles from './frame.module.css';
import { OutOfOfficeBanner } from '../out-of-office/banner.tsx';
import { RemindersBanner } from '../reminders/banner.tsx';

/** A device can do none of what these warnings ask for. */
function onComputer(actions: ReactNode): ReactNode {
  return isDevice() ? <Muted>See to this on your computer.</Muted> : actions;
}

function RestorePauses({ pauses }: { pauses: Pause[] }): ReactNode {
  const ui = useUi();
  if (pauses.length === 0) return null;
  const holdsMail = pauses.includes('webhooksPaused');
  const paused =
    pauses.length > 1
      ? 'Responders, webhooks and the outbox'
      : holdsMail
        ? 'Webhooks and the outbox'
        : 'Responders';
  const resume = (): void =>
    ui.act(async () => ui.say(pausesText(await call('settings.endRestorePauses', {}))));
  return (
    <Callout
      tone="warn"
      actions={onComputer(
        <>
          {holdsMail && <Button onPress={() => ui.go('deliveries')}>See what is owed</Button>}
          <Button onPress={resume}>Resume</Button>
        </>,
      )}
    >
      Your inbox is restored. {paused} are paused until you have looked.
    </Callout>
  );
}

/** Warnings that show on every page. */
export function Banners(): ReactNode {
  const ui = useUi();
  const settings = useApi('settings.get', {});
  const relay = useApi('status.get', {})?.relay;
  const resume = (): void =>
    ui.act(async () => ui.say(resumedText((await call('relay.resume', {})).recovered ?? 0)));
  return (
    <div className={styles.banners}>
      {settings && !relay?.behind && <RestorePauses pauses={restorePauses(settings)} />}
      {(relay?.stopped || relay?.refused) && (
        <Callout
          tone="bad"
          actions={onComputer(
            relay.behind ? (
              <Button onPress={resume}>Resume here</Button>
            ) : (
              <Button onPress={() => ui.go('settings', { section: 'address' })}>Relay settings</Button>
            ),
          )}
        >
          {relay.problem}
        </Callout>
      )}
      {relay?.outOfReach && !relay.refused && (
        <Callout
          tone="warn"
          actions={onComputer(
            <Button onPress={() => ui.go('settings', { section: 'address' })}>Relay settings</Button>,
          )}
        >
          Your relay is out of reach. {OUT_OF_REACH}
        </Callout>
      )}
      <OutOfOfficeBanner />
      <RemindersBanner />
    </div>
  );
}
