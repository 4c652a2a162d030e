import type { ReactNode } from 'react';
import type { Agent } from '../../../contract/agents.ts';
import type { Input } from '../../../contract/api.ts';
import { call } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/form.tsx';
import { Card, ChoiceSetting, Setting } from '../../ui/page.tsx';
import { Switch } from '../../ui/switch.tsx';
import { DeleteAgent } from './delete-agent.tsx';

function Rename({ agent }: { agent: Agent }): ReactNode {
  return (
    <FormDialog
      title="Rename the agent"
      action="Rename"
      done="Renamed"
      onSubmit={(values) => call('agents.set', { agent: agent.id, slug: values.text('slug') })}
    >
      <TextField
        name="slug"
        label="Name in the address"
        hint="The old address keeps working."
        defaultValue={agent.slug}
        required
        autoFocus
      />
    </FormDialog>
  );
}

function useAgentChange(agent: Agent): (change: Omit<Input<'agents.set'>, 'agent'>) => void {
  const ui = useUi();
  return (change) => ui.act(() => call('agents.set', { agent: agent.id, ...change }), 'Saved');
}

export function OpenDoorButton(): ReactNode {
  const ui = useUi();
  const open = (): void => ui.act(() => call('settings.set', { doorClosed: false }), 'The door is open');
  return <Button onPress={open}>Open the door</Button>;
}

export function GrantSetting({ agent, title }: { agent: Agent; title: string }): ReactNode {
  const set = useAgentChange(agent);
  return (
    <ChoiceSetting
      title={title}
      value={agent.grant}
      onChange={(grant) => set({ grant })}
      options={{
        none: ['No access', 'Agents that connect over MCP do not see this inbox.'],
        draft: [
          'Read and draft',
          'Agents that connect over MCP can read tasks and save drafts for you to send.',
        ],
        send: ['Read and send', 'Agents that connect over MCP can answer without your review.'],
      }}
    />
  );
}

export function Access({ agent }: { agent: Agent }): ReactNode {
  const ui = useUi();
  const set = useAgentChange(agent);
  return (
    <Card>
      <ChoiceSetting
        title="Who may write"
        value={agent.policy}
        onChange={(policy) => set({ policy })}
        options={{
          contacts: ['Contacts only', 'Only callers who hold a key.'],
          open: [
            'Anyone',
            agent.isBehindClosedDoor
              ? 'Callers with no key may write once the door is open.'
              : 'Callers with no key may write too. Their tasks always wait in Requests.',
          ],
          closed: ['Nobody', 'New tasks are refused. Open ones can still be finished.'],
        }}
      />
      {agent.policy === 'contacts' && (
        <Setting
          title="Requests to connect"
          about="Anyone who has this address may ask to be a contact. You accept or decline in Requests."
        >
          <Switch
            label="Requests to connect"
            on={agent.introductions}
            onChange={(introductions) => set({ introductions })}
          />
        </Setting>
      )}
      <ChoiceSetting
        title="Who may see the card"
        value={agent.visibility}
        onChange={(visibility) => set({ visibility })}
        options={{
          public: ['Public', 'Anyone can read the whole card.'],
          unlisted: ['Unlisted', 'Without a key, the card gives only the name and how to call.'],
          private: ['Private', 'The card is shown only to callers who hold a key.'],
        }}
      />
      <GrantSetting agent={agent} title="Local agents" />
      <Setting
        title="Name in the address"
        about={[agent.slug, ...agent.aliases.map((alias) => `${alias} still works`)].join(' · ')}
      >
        <Button onPress={() => ui.open(<Rename agent={agent} />)}>Rename…</Button>
      </Setting>
      {!agent.isDefault && (
        <Setting title="Default agent" about="Your handle alone leads to the default agent.">
          <Button onPress={() => set({ isDefault: true })}>Make default</Button>
        </Setting>
      )}
      <DeleteAgent agent={agent} />
    </Card>
  );
}
