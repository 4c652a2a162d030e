import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../contract/agents.ts';
import type { Check } from '../../../contract/relay.ts';
import type { Preset, Responder, SavedResponder } from '../../../contract/responders.ts';
import { RESPONDER_REMOVAL_WARNING } from '../../../shared/owner-text.ts';
import { call, useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import {
  Actions,
  Checkbox,
  Disclosure,
  FieldRow,
  Form,
  Select,
  Submit,
  TextArea,
  TextField,
  type Values,
} from '../../ui/form.tsx';
import { Muted, Spacer, Stack } from '../../ui/layout.tsx';
import { Callout } from '../../ui/status.tsx';
import { Notes } from './notes.tsx';

type Program = Responder['program'];

const PROGRAMS: Record<Program['kind'], string> = {
  'claude-code': 'Claude Code',
  codex: 'Codex',
  chat: 'A chat endpoint (Ollama, LM Studio, llama.cpp)',
  a2a: 'A local A2A server',
  command: 'A command of your own',
};

const ABOUT: Record<Program['kind'], string> = {
  'claude-code': 'Runs claude with no tools, in an empty folder.',
  codex: 'Runs codex read-only. It cannot be run without tools, so it only ever drafts.',
  chat: 'Any server with the OpenAI chat API. It is given no tools.',
  a2a: 'The task is passed on, without the caller’s key or webhook.',
  command: 'It gets the task as JSON on stdin, and writes the reply on stdout. No shell is used.',
};

const CAPS = {
  timeoutSeconds: 'Seconds a run',
  concurrentRuns: 'Runs at once',
  runsPerHour: 'Runs an hour',
  turnsPerThread: 'Turns in a thread',
} as const;

function programOf(kind: Program['kind'], values: Values): Program {
  const server = { url: values.text('url'), key: values.text('key') || undefined };
  if (kind === 'chat') return { kind, ...server, model: values.text('model') };
  if (kind === 'a2a') return { kind, ...server };
  if (kind !== 'command') return { kind };
  const lines = values.exact('arguments').replace(/[\r\n]+$/, '');
  return {
    kind,
    command: [values.text('program'), ...(lines ? lines.split(/\r?\n/) : [])],
  };
}

function ProgramFields({
  kind,
  saved,
}: {
  kind: Program['kind'];
  saved: SavedResponder | undefined;
}): ReactNode {
  const same = saved?.program.kind === kind ? saved.program : undefined;
  const [typedUrl, setUrl] = useState<string>();
  const url = typedUrl ?? (same && 'url' in same ? same.url : '');
  if (kind === 'command') {
    const [program, ...rest] = same?.kind === 'command' ? same.command : [];
    return (
      <>
        <TextField
          name="program"
          data-field="program.command"
          label="Program"
          placeholder="python3"
          defaultValue={program}
          required
        />
        <TextArea
          name="arguments"
          label="Arguments"
          hint="One on each line, with no quotes. Each run starts in an empty folder, so give full paths."
          mono
          defaultValue={rest.join('\n')}
        />
      </>
    );
  }
  if (kind !== 'chat' && kind !== 'a2a') return null;
  const keyOrigin = saved?.hasKey && 'url' in saved.program ? new URL(saved.program.url).origin : null;
  const keepsKey = keyOrigin === URL.parse(url)?.origin;
  return (
    <FieldRow>
      <TextField
        name="url"
        label="URL"
        placeholder={kind === 'chat' ? 'http://localhost:11434/v1' : 'http://localhost:9999'}
        value={url}
        onChange={({ target }) => setUrl(target.value)}
        required
      />
      {kind === 'chat' && (
        <TextField
          name="model"
          label="Model"
          defaultValue={same?.kind === 'chat' ? same.model : ''}
          required
        />
      )}
      <TextField
        name="key"
        label="Key"
        type="password"
        placeholder={keepsKey ? 'Unchanged' : 'Optional'}
        hint={
          keyOrigin && !keepsKey && `The saved key is only for ${keyOrigin}. Saving another host erases it.`
        }
      />
    </FieldRow>
  );
}

function Instructions({ saved }: { saved: SavedResponder | undefined }): ReactNode {
  const [file, setFile] = useState(saved?.instructionsFile ?? '');
  return (
    <>
      {saved?.instructionsFile && (
        <TextField
          name="instructionsFile"
          label="File of instructions"
          hint="It is read at each run. Clear this to write them here instead."
          value={file}
          onChange={({ target }) => setFile(target.value)}
        />
      )}
      {file.trim() === '' && (
        <TextArea
          name="instructions"
          label="Your instructions"
          placeholder="Answer briefly, in my voice. Ask when a request is unclear, and promise no dates."
          defaultValue={saved?.instructions}
        />
      )}
    </>
  );
}

function Sending({ agent, saved }: { agent: Agent; saved: SavedResponder | undefined }): ReactNode {
  const contacts =
    useApi('contacts.list', { agent: agent.id })?.filter(({ kind }) => kind === 'caller') ?? [];
  const [mode, setMode] = useState<'draft' | 'chosen' | 'all'>(
    !saved?.send ? 'draft' : saved.sendTo ? 'chosen' : 'all',
  );
  return (
    <Stack>
      <Select
        name="mode"
        label="Its answers"
        hint="Anonymous and flagged mail is never answered without you."
        options={{
          draft: 'Wait for my review',
          chosen: 'Go unreviewed to the contacts I choose',
          all: 'Go unreviewed to every contact',
        }}
        value={mode}
        onChange={setMode}
      />
      {mode === 'chosen' &&
        contacts.map(({ id, name }) => (
          <Checkbox
            key={id}
            name="sendTo"
            value={id}
            label={name}
            defaultChecked={saved?.sendTo?.includes(id)}
          />
        ))}
    </Stack>
  );
}

function Destination({ agent, kind }: { agent: Agent; kind: Preset['kind'] }): ReactNode {
  const check = useApi('responders.destination', { agent: agent.id, kind });
  return check && <Callout tone={check.ok ? 'neutral' : 'bad'}>{check.detail}</Callout>;
}

function Remove({ agent }: { agent: Agent }): ReactNode {
  return (
    <FormDialog
      title={`Remove the responder of ${agent.slug}?`}
      action="Remove"
      danger
      confirms
      done="Responder removed"
      onSubmit={() => call('responders.remove', { agent: agent.id })}
    >
      <Muted>{RESPONDER_REMOVAL_WARNING}</Muted>
    </FormDialog>
  );
}

function ResponderForm({ agent, saved }: { agent: Agent; saved: SavedResponder | undefined }): ReactNode {
  const ui = useUi();
  const [kind, setKind] = useState(saved?.program.kind ?? 'claude-code');
  const [check, setCheck] = useState<Check | 'running' | null>(null);

  async function submit(values: Values): Promise<void> {
    const mode = values.text('mode') || 'draft';
    const responder = {
      agent: agent.id,
      program: programOf(kind, values),
      instructions: values.text('instructions'),
      instructionsFile: values.text('instructionsFile') || undefined,
      send: mode !== 'draft',
      sendTo: mode === 'chosen' ? values.all('sendTo') : null,
      shareThought: values.has('shareThought'),
      ...Object.fromEntries(Object.keys(CAPS).map((cap) => [cap, values.number(cap) ?? undefined])),
    };
    if (values.has('test')) {
      setCheck('running');
      setCheck(await call('responders.test', responder).finally(() => setCheck(null)));
      return;
    }
    await call('responders.set', responder);
    ui.say('Responder saved');
  }

  return (
    <Form onSubmit={submit}>
      <Select label="Kind" hint={ABOUT[kind]} options={PROGRAMS} value={kind} onChange={setKind} />
      {(kind === 'claude-code' || kind === 'codex') && <Destination agent={agent} kind={kind} />}
      <ProgramFields key={kind} kind={kind} saved={saved} />
      <Instructions key={saved?.instructionsFile} saved={saved} />
      <Notes agent={agent} />
      {kind !== 'codex' && <Sending agent={agent} saved={saved} />}
      <Disclosure title="Limits and reasoning">
        <FieldRow>
          {(Object.keys(CAPS) as (keyof typeof CAPS)[]).map((cap) => (
            <TextField
              key={cap}
              name={cap}
              label={CAPS[cap]}
              type="number"
              min={0}
              placeholder="Default"
              defaultValue={saved?.[cap]}
            />
          ))}
        </FieldRow>
        <Checkbox
          name="shareThought"
          label="Show callers the model’s reasoning"
          hint="Only with answers that go unreviewed."
          defaultChecked={saved?.shareThought}
        />
      </Disclosure>
      {check === 'running' && <Callout tone="neutral">Trying it on a sample task…</Callout>}
      {check && check !== 'running' && <Callout tone={check.ok ? 'good' : 'bad'}>{check.detail}</Callout>}
      <Actions>
        <Submit>{saved ? 'Save responder' : 'Attach responder'}</Submit>
        <Submit variant="plain" name="test" value="yes">
          Test
        </Submit>
        <Spacer />
        {saved && (
          <Button variant="danger" onPress={() => ui.open(<Remove agent={agent} />)}>
            Remove…
          </Button>
        )}
      </Actions>
    </Form>
  );
}

export function ResponderEditor({ agent }: { agent: Agent }): ReactNode {
  const responders = useApi('responders.list', {});
  const isPaused = useApi('settings.get', {})?.respondersPaused;
  if (!responders) return null;
  const saved = responders.find((responder) => responder.agent === agent.slug);
  return (
    <Stack>
      <Muted>
        A responder is a local agent that Intray starts for each new task. It sees that task’s thread and your
        notes, and no other mail.
      </Muted>
      {isPaused && (
        <Callout tone="warn" actions={<CommandButton command="app.togglePause">Resume</CommandButton>}>
          All responders are paused.
        </Callout>
      )}
      <ResponderForm key={saved?.program.kind} agent={agent} saved={saved} />
    </Stack>
  );
}
