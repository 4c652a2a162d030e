import { Bot, User } from 'lucide-react';
import type { ReactNode } from 'react';
import { useApi } from '../../core/api.ts';
import { nameOf } from '../../core/format.ts';
import { useSession } from '../../core/session.ts';
import type { Filter } from '../../core/view.ts';
import { Picker } from '../../ui/picker.tsx';

export function FilterPicker(): ReactNode {
  const session = useSession();
  const agents = useApi('agents.list', {}) ?? [];
  const contacts = useApi('contacts.list', {}) ?? [];
  const only = (filter: Filter) => () => session.go(session.view.get().place, { filter });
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
