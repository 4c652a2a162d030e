import type { ReactNode } from 'react';
import type { Settings, Status } from '../../../contract/settings.ts';
import { call, useApi } from '../../core/api.ts';
import { useSession } from '../../core/session.ts';
import { Setting } from '../../ui/page.tsx';
import { Switch } from '../../ui/switch.tsx';

export interface SectionProps {
  settings: Settings;
  status: Status;
}

type Flag = { [Name in keyof Settings]: Settings[Name] extends boolean ? Name : never }[keyof Settings];

/** A setting that is on or off, and takes effect at once. */
export function Toggle({ name, title, about }: { name: Flag; title: string; about: string }): ReactNode {
  const session = useSession();
  const on = useApi('settings.get', {})?.[name] ?? false;
  return (
    <Setting title={title} about={about}>
      <Switch
        label={title}
        on={on}
        onChange={(chosen) => session.act(() => call('settings.set', { [name]: chosen }))}
      />
    </Setting>
  );
}
