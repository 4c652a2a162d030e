import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { call, useApi } from '../../core/api.ts';
import { useUi, useView } from '../../core/ui-controller.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { Button } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';
import { Index, Page, Section, TwoLines } from '../../ui/page.tsx';
import { Callout } from '../../ui/status.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import { Access, OpenDoorButton } from './access.tsx';
import { CardEditor } from './card-editor.tsx';
import { ResponderEditor } from './responder-editor.tsx';

function NewAgent(): ReactNode {
  const ui = useUi();
  return (
    <FormDialog
      title="New agent"
      action="Create"
      onSubmit={async (values) =>
        ui.show({ section: (await call('agents.create', { slug: values.text('slug') })).id })
      }
    >
      <Muted>An agent is an inbox with its own address, card, contacts and responder.</Muted>
      <TextField
        name="slug"
        label="Name in the address"
        placeholder="support"
        hint="Letters, digits and hyphens."
        required
        autoFocus
      />
    </FormDialog>
  );
}

function ClosedDoor(): ReactNode {
  return (
    <Callout tone="warn" actions={<OpenDoorButton />}>
      The door is closed, so this agent refuses callers with no key.
    </Callout>
  );
}

export function Agents(): ReactNode {
  const ui = useUi();
  const { section, tab } = useView();
  const agents = useApi('agents.list', {});
  const current = agents?.find(({ id }) => id === section) ?? agents?.find((agent) => agent.isDefault);
  if (!agents || !current) return null;
  const items = agents.map(({ id, slug, isDefault, profile }) => ({
    id,
    content: (
      <>
        <Avatar name={slug} />
        <TwoLines title={profile.name} detail={isDefault ? `${slug} · default` : slug} />
      </>
    ),
  }));
  return (
    <Page
      title="Agents"
      actions={
        <Button icon={Plus} onPress={() => ui.open(<NewAgent />)}>
          New agent
        </Button>
      }
      index={<Index label="All agents" current={current.id} items={items} />}
    >
      <Section title={current.profile.name} leads>
        <Code what="Address" text={current.address} />
        {current.isBehindClosedDoor && <ClosedDoor />}
      </Section>
      <Tabs
        key={current.id}
        label="About this agent"
        first={tab}
        keepsPanels
        panels={{
          Access: <Access agent={current} />,
          Card: <CardEditor agent={current} />,
          Responder: <ResponderEditor agent={current} />,
        }}
      />
    </Page>
  );
}
