import type { ReactNode } from 'react';
import { call } from '../../core/api.ts';
import { may } from '../../core/device.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';

export function ResumeSendingButton(): ReactNode {
  const ui = useUi();
  const resume = (): void =>
    ui.act(() => call('settings.set', { webhooksPaused: false }), 'Webhooks and the outbox are running');
  return may('settings.set') && <Button onPress={resume}>Resume sending</Button>;
}
