// Serves one PermissionRequest hook of Claude Code or Codex, which share its input and output.
import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { setInterval } from 'node:timers/promises';
import type { Json, JsonObject } from '../../a2a/model/a2a-types.ts';
import { member, objectOf, textOf } from '../../a2a/model/decisions/json.ts';
import { SECOND } from '../../shared/clock.ts';
import { readJson } from '../../shared/json.ts';
import { createClient } from '../client.ts';
import { toolUseOf } from './tool-use.ts';
import { followTranscript } from './transcript.ts';

const EVENT = 'PermissionRequest';
/** These prompts of Claude Code need more than a yes or a no. */
const LEFT_TO_HOST = new Set(['AskUserQuestion', 'ExitPlanMode']);
/** A service that hangs must not keep the host's own prompt away. */
const GRACE_MS = 5 * SECOND;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Resolves once the host has ended or gone on. A host that gives up ends this process, which needs no watching. */
async function untilAbandoned(
  hasGoneOn: (() => Promise<boolean>) | undefined,
  signal: AbortSignal,
): Promise<void> {
  const host = process.ppid;
  for await (const _ of setInterval(SECOND / 2, undefined, { signal }))
    if (process.ppid !== host || !isRunning(host) || (await hasGoneOn?.().catch(() => false))) return;
}

function transcriptOf(request: Json): string | undefined {
  const [path, agent] = [textOf(member(request, 'transcript_path')), textOf(member(request, 'agent_id'))];
  return agent === undefined ? path : path?.replace(/\.jsonl$/, () => `/subagents/agent-${agent}.jsonl`);
}

/** The host's verdict, or undefined for none. */
export async function serveHook(
  home: string,
  waitMs: number,
  name: string | undefined,
): Promise<JsonObject | undefined> {
  const request = readJson((await text(process.stdin)).trim()) as Json;
  const tool = textOf(member(request, 'tool_name'));
  const input = member(request, 'tool_input');
  if (member(request, 'hook_event_name') !== EVENT || !tool || input === undefined)
    throw new Error(`The input is not a ${EVENT} with a tool_name and a tool_input.`);
  if (LEFT_TO_HOST.has(tool)) return undefined;

  const isCodex = member(request, 'turn_id') !== undefined;
  const folder = textOf(member(request, 'cwd')) ?? process.cwd();
  const toolUse = await toolUseOf(tool, objectOf(input) ?? { input }, folder);
  const transcript = isCodex ? undefined : transcriptOf(request);
  const over = new AbortController();
  untilAbandoned(
    transcript === undefined ? undefined : followTranscript(transcript, tool, performance.timeOrigin),
    over.signal,
  ).then(
    () => over.abort(),
    () => {},
  );

  const actor = {
    kind: 'agent',
    name: name ?? (isCodex ? 'Codex' : 'Claude Code'),
    session: randomUUID(),
  } as const;
  const timer = setTimeout(() => over.abort(), waitMs + GRACE_MS);
  try {
    const { status, reason } = await createClient(home, actor).call(
      'localRequests.permit',
      { folder, toolUse, seconds: waitMs / SECOND },
      over.signal,
    );
    if (status !== 'accepted' && status !== 'rejected') return undefined;
    const decision: JsonObject =
      status === 'accepted'
        ? { behavior: 'allow' }
        : { behavior: 'deny', message: reason ?? 'The owner rejected this in Intray.' };
    return { hookSpecificOutput: { hookEventName: EVENT, decision } };
  } catch (error) {
    if (over.signal.aborted) return undefined;
    throw error;
  } finally {
    clearTimeout(timer);
    over.abort();
  }
}
