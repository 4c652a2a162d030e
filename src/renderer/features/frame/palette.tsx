import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { COMMAND_IDS } from '../../core/commands.ts';
import { isDevice } from '../../core/device.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Picker, useCommandChoices } from '../../ui/picker.tsx';
import { SETTINGS_SECTIONS } from '../settings/sections.ts';
import { useOwnLists } from './own-lists.ts';

/** Reply is listed first, so that a stray Enter does no harm. */
const LISTED = [...new Set(['write.reply', 'write.ask', 'app.search', ...COMMAND_IDS] as const)].filter(
  (id) => id !== 'app.palette',
);

export function Palette(): ReactNode {
  const ui = useUi();
  const commands = useCommandChoices(LISTED);
  const lists = useOwnLists().map(({ id, name, icon, open }) => ({
    id,
    label: `Go to ${name}`,
    icon,
    run: open,
  }));
  const settings = Object.entries(SETTINGS_SECTIONS).map(([section, { label, icon }]) => ({
    id: section,
    label: `Settings: ${label}`,
    icon,
    run: () => ui.go('settings', { section }),
  }));
  return (
    <Picker
      title="Type a command or search"
      choices={[...commands, ...lists, ...(isDevice() ? [] : settings)]}
      fallback={(query) => ({
        id: 'search',
        label: `Search for “${query}”`,
        icon: Search,
        run: () => ui.go('search', { query }),
      })}
    />
  );
}
