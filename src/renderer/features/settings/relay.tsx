import type { ReactNode } from 'react';
import { call } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Checkbox } from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';
import { Setting } from '../../ui/page.tsx';
import { Badge, Progress } from '../../ui/status.tsx';
import { reachOf } from '../frame/reach.ts';
import { JoinRelay } from './join-relay.tsx';
import type { SectionProps } from './sections.ts';

function Leave({ isReachable }: { isReachable: boolean }): ReactNode {
  return (
    <FormDialog
      title="Leave this relay?"
      action="Leave"
      danger
      confirms
      done="You have left the relay"
      onSubmit={(values) => call('relay.leave', { force: values.has('force') })}
    >
      <Muted>
        Intray first collects the mail that it holds for you. Then your public address stops working.
      </Muted>
      {!isReachable && (
        <Checkbox
          name="force"
          label="Leave even though it cannot be reached"
          hint="Mail that it holds for you is not collected."
        />
      )}
    </FormDialog>
  );
}

export function Relay({ status, settings }: SectionProps): ReactNode {
  const ui = useUi();
  const { url, state, backlog } = status.relay;
  if (url === null) return <JoinRelay settings={settings} />;
  const { detail, ...standing } = reachOf(status);
  return (
    <>
      <Setting title={url} about={detail}>
        <Badge {...standing} />
        {state !== 'connected' && (
          <Button onPress={() => ui.act(() => call('relay.reconnect', {}), 'Trying the relay now')}>
            Try now
          </Button>
        )}
        <Button onPress={() => ui.open(<Leave isReachable={state === 'connected'} />)}>Leave…</Button>
      </Setting>
      {backlog && (
        <div>
          <Progress label="Collecting held mail" {...backlog} />
        </div>
      )}
    </>
  );
}
