import type { ReactNode } from 'react';
import { useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { Muted, Stack } from '../../ui/layout.tsx';
import { Card, Section, Setting } from '../../ui/page.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import { GrantSetting } from '../agents/access.tsx';
import { Toggle } from './toggle.tsx';
import type { Output } from '../../../contract/api.ts';

interface ConfigsProps {
  label: string;
  what: string;
  configs: Output<'mcp.configs'> | undefined;
}

function Configs({ label, what, configs }: ConfigsProps): ReactNode {
  const panels = configs?.map(({ host, where, config }): [string, ReactNode] => [
    host,
    <Stack key={host}>
      <Muted>{where}</Muted>
      <Code what={what} text={config} />
    </Stack>,
  ]);
  return panels && <Tabs label={label} panels={Object.fromEntries(panels)} />;
}

export function LocalAgents(): ReactNode {
  const ui = useUi();
  const configs = useApi('mcp.configs', {});
  const hooks = useApi('hook.configs', {});
  const agents = useApi('agents.list', {}) ?? [];
  const responders = useApi('responders.list', {}) ?? [];
  return (
    <>
      <Section
        title="Connect over MCP"
        leads
        about="Lets the assistant that you already use ask you questions, read your tasks and draft replies. It never sees Requests."
      >
        <Configs label="MCP hosts" what="Config" configs={configs} />
        <Card>
          {agents.map((agent) => (
            <GrantSetting key={agent.id} agent={agent} title={`Access to ${agent.slug}`} />
          ))}
        </Card>
      </Section>
      <Section
        title="Permission prompts"
        about="Shows each command or edit that needs your approval as a card. If you do not answer, or Intray is closed, the agent asks in its own terminal."
      >
        <Configs label="Hosts with a hook" what="Hook" configs={hooks} />
      </Section>
      <Section title="Responders" about="Local agents that Intray starts by itself, for each new task.">
        <Card>
          {agents.map(({ id, slug }) => {
            const responder = responders.find(({ agent }) => agent === slug);
            return (
              <Setting
                key={id}
                title={slug}
                about={
                  !responder
                    ? 'No responder.'
                    : responder.send
                      ? 'Answers without your review.'
                      : 'Drafts for your review.'
                }
              >
                <Button onPress={() => ui.go('agents', { section: id, tab: 'Responder' })}>
                  {responder ? 'Edit' : 'Set up'}
                </Button>
              </Setting>
            );
          })}
          <Toggle name="respondersPaused" title="Pause all responders" about="New tasks then wait for you." />
        </Card>
      </Section>
    </>
  );
}
