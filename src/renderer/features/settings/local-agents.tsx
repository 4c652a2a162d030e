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

export function LocalAgents(): ReactNode {
  const ui = useUi();
  const configs = useApi('mcp.configs', {});
  const agents = useApi('agents.list', {}) ?? [];
  const responders = useApi('responders.list', {}) ?? [];
  return (
    <>
      <Section
        title="Connect over MCP"
        leads
        about="Lets the assistant that you already use read your tasks and draft replies. It never sees Requests."
      >
        {configs && (
          <Tabs
            label="MCP hosts"
            panels={Object.fromEntries(
              configs.map(({ host, where, config }) => [
                host,
                <Stack key={host}>
                  <Muted>{where}</Muted>
                  <Code what="Config" text={config} />
                </Stack>,
              ]),
            )}
          />
        )}
        <Card>
          {agents.map((agent) => (
            <GrantSetting key={agent.id} agent={agent} title={`Access to ${agent.slug}`} />
          ))}
        </Card>
      </Section>
      <Section title="Responders" about="Local agents that Intray starts by itself, for each new task.">
        <Card>
          {agents.map(({ id, slug }) => {
            const responder = responders.find(({ agent }) => agent === slug || agent === id);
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
