import type { ReactNode } from 'react';
import type { Settings } from '../../../contract/settings.ts';
import { call, useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Setting } from '../../ui/page.tsx';
import { Switch } from '../../ui/switch.tsx';

type Flag = { [Name in keyof Settings]: Settings[Name] extends boolean ? Name : never }[keyof Settings];

interface ToggleProps {
  name: Flag;
  title: string;
  about: string;
  /** The switch is on when the setting is off. */
  inverted?: boolean;
}

/** A setting that is on or off, and takes effect at once. */
export function Toggle({ name, title, about, inverted = false }: ToggleProps): ReactNode {
  const ui = useUi();
  const on = useApi('settings.get', {})?.[name] ?? false;
  return (
    <Setting title={title} about={about}>
      <Switch
        label={title}
        on={on !== inverted}
        onChange={(chosen) => ui.act(() => call('settings.set', { [name]: chosen !== inverted }))}
      />
    </Setting>
  );
}
