import { type ReactNode, useEffect } from 'react';
import type { Device, NewDevice } from '../../../contract/devices.ts';
import { call, useApi } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { Dialog, FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/form.tsx';
import { Inline, Muted } from '../../ui/layout.tsx';
import { QrCode } from '../../ui/qr-code.tsx';
import { Callout } from '../../ui/status.tsx';

function PairingLink({ made: { id, name, url, expiresAt } }: { made: NewDevice }): ReactNode {
  const ui = useUi();
  const isPaired = useApi('devices.list', {})?.some((device) => device.id === id && device.pairedAt !== null);
  useEffect(() => {
    if (!isPaired) return;
    ui.close();
    ui.say(`Paired ${name}`);
  }, [ui, isPaired, name]);
  return (
    <Dialog title={`Pair ${name}`} sticky>
      <Muted>
        Scan the code or open the link before {formatMoment(expiresAt!)}. It pairs whoever opens it first, so
        show it to nobody.
      </Muted>
      <QrCode text={url} label="The link as a QR code" />
      <Code what="Link" text={url} />
      {url.startsWith('http:') && (
        <Callout tone="accent">
          This link works on this computer only. For a phone, first save an HTTPS address under Devices.
        </Callout>
      )}
      <Inline end>
        <Button autoFocus onPress={ui.close}>
          Done
        </Button>
      </Inline>
    </Dialog>
  );
}

export function AddDevice(): ReactNode {
  const ui = useUi();
  const isOff = useApi('settings.get', {})?.webPort === null;
  return (
    <FormDialog
      title="Pair a device"
      action="Make a link"
      onSubmit={async (values) => {
        if (isOff) await call('settings.set', { webPort: 0 });
        ui.open(<PairingLink made={await call('devices.add', { name: values.text('name') })} />);
      }}
    >
      <TextField name="name" label="Name" placeholder="Phone" required autoFocus />
      {isOff && <Muted>Intray will start to serve your inbox to paired devices.</Muted>}
    </FormDialog>
  );
}

export function RevokeDevice({ device: { id, name } }: { device: Device }): ReactNode {
  return (
    <FormDialog
      title={`Revoke ${name}?`}
      action="Revoke"
      danger
      confirms
      done="Revoked"
      onSubmit={() => call('devices.revoke', { id })}
    >
      <Muted>It is cut off at once, and what was written on it and not sent is erased.</Muted>
    </FormDialog>
  );
}
