import { Bot, User } from 'lucide-react';
import type { ReactNode } from 'react';
import { useApi } from '../../core/api.ts';
import { nameOf } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import type { Filter } from '../../core/view.ts';
import { Picker } from '../../ui/picker.tsx';

export function FilterPicker(): ReactNode {
  const ui = useUi();
  const agents = useApi('agents.list', {}) ?? [];
  const contacts = useApi('contacts.list', {}) ?? [];
  const only = (filter: Filter) => () => ui.go(ui.view.get().route, { filter });
  return (
    <Picker
      title="Show only this agent or contact"
      choices={[
        ...agents.map(({ id, slug }) => ({
          id,
          label: slug,
          icon: Bot,
          detail: 'Agent',
          run: only({ agent: slug }),
        })),
        ...contacts.map((contact) => ({
          id: contact.id,
          label: nameOf(contact),
          icon: User,
          detail: agents.length > 1 ? `Writes to ${contact.agent}` : 'Contact',
          run: only({ contact: { id: contact.id, name: nameOf(contact) } }),
        })),
      ]}
    />
  );
}
