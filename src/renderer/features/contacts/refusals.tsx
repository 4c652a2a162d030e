import { Ban } from 'lucide-react';
import type { ReactNode } from 'react';
import { useApi } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import { nameOf } from '../../core/task-words.ts';
import { Inline, Muted, ScreenReaderOnly } from '../../ui/layout.tsx';
import { Page, Section, Table, TwoLines } from '../../ui/page.tsx';
import { Empty } from '../../ui/status.tsx';
import { MendRefusal } from './mend-refusal.tsx';

export function Refusals(): ReactNode {
  const refusals = useApi('refusals.list', {});
  const agents = new Map(useApi('agents.list', {})?.map((agent) => [agent.slug, agent]));
  const contacts = new Map(useApi('contacts.list', {})?.map((contact) => [contact.id, contact]));
  return (
    <Page title="Refusals" wide>
      {refusals?.length === 0 && (
        <Empty
          icon={Ban}
          title="Nobody has been turned away"
          advice="When a caller is refused, you see here who it was and why."
        />
      )}
      {refusals && refusals.length > 0 && (
        <Section
          title="Callers who were turned away"
          about="Look here when someone says that your address does not work for them."
        >
          <Table
            label="Refused calls"
            columns={[
              'When',
              'Who',
              'Agent',
              'Why',
              'Times',
              <ScreenReaderOnly key="">Actions</ScreenReaderOnly>,
            ]}
          >
            {refusals.map((refusal) => {
              const contact = contacts.get(refusal.contactId ?? '');
              return (
                <tr key={refusal.id}>
                  <td>
                    <time>{formatMoment(refusal.at)}</time>
                  </td>
                  <td>
                    <TwoLines
                      title={contact ? nameOf(contact) : (refusal.contact ?? 'Unknown')}
                      detail={[refusal.keyPrefix && `${refusal.keyPrefix}…`, refusal.clientAddress]
                        .filter(Boolean)
                        .join(' · ')}
                    />
                  </td>
                  <td>{refusal.agent}</td>
                  <td>
                    <Muted>{refusal.reason}</Muted>
                  </td>
                  <td>{refusal.count.toLocaleString()}</td>
                  <td>
                    <Inline end>
                      <MendRefusal
                        cause={refusal.cause}
                        agent={agents.get(refusal.agent ?? '')}
                        contact={contact}
                      />
                    </Inline>
                  </td>
                </tr>
              );
            })}
          </Table>
        </Section>
      )}
    </Page>
  );
}
