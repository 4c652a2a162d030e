// The window's client for the owner API, with React hooks that cache its results.
import {
  keepPreviousData,
  queryOptions,
  replaceEqualDeep,
  useQuery,
  type UseQueryOptions,
} from '@tanstack/react-query';
import type { Bridge, BridgeInput, BridgeName, BridgeOutput } from '../../contract/desktop.ts';
import { readJson } from '../../shared/json.ts';
import type { Topic } from '../../contract/events.ts';
import { forWindow, IntrayError } from '../../shared/errors.ts';
import type { DeviceBridge } from './device.ts';

declare global {
  interface Window {
    intray: Bridge & { device?: DeviceBridge };
  }
}

/** Results with a `__proto__` key, which React Query would drop while it copies the parts that have changed. */
const withProtoKey = new WeakSet<object>();

let callsInFlight = 0;

export const isCalling = (): boolean => callsInFlight > 0;

export async function call<Name extends BridgeName>(
  name: Name,
  input: BridgeInput<Name>,
): Promise<BridgeOutput<Name>> {
  callsInFlight += 1;
  const result = await window.intray
    .call(name, name === 'desktop.upload' ? input : JSON.stringify(input))
    .finally(() => (callsInFlight -= 1));
  if ('error' in result) throw forWindow(IntrayError.fromJSON(result.error));
  const output = readJson(result.json) as BridgeOutput<Name>;
  if (result.json.includes('"__proto__":')) withProtoKey.add(output as object);
  return output;
}

/** Everything that the window reads, with the changes that make it stale. */
const READS = {
  'activity.days': ['tasks'],
  'agents.list': ['agents', 'settings', 'status'],
  'agents.previewCard': ['agents', 'settings'],
  'contacts.invitations': ['contacts', 'agents'],
  'contacts.list': ['contacts', 'agents', 'tasks'],
  'contacts.request': ['contacts'],
  'desktop.info': ['settings'],
  'desktop.startOfFile': [],
  'devices.self': ['devices'],
  'devices.list': ['devices'],
  'drafts.get': ['tasks', 'responders'],
  'hook.configs': [],
  'keys.list': ['contacts', 'agents'],
  'labels.list': ['tasks'],
  'localRequests.progress': ['tasks'],
  'mcp.configs': [],
  'notes.list': ['responders'],
  'outOfOffice.get': ['settings', 'status'],
  'outbound.remotes': ['contacts', 'tasks'],
  'outbound.queued': ['tasks'],
  'outbound.status': ['tasks', 'settings'],
  'refusals.list': ['refusals'],
  'reminders.list': ['tasks'],
  'requests.lookAlikes': ['tasks'],
  'responders.destination': ['responders'],
  'responders.list': ['responders', 'agents'],
  'rules.list': ['rules', 'savedReplies', 'contacts', 'agents', 'settings'],
  'rules.preview': ['tasks', 'contacts'],
  'savedReplies.list': ['savedReplies'],
  'searches.counts': ['tasks', 'savedSearches', 'contacts'],
  'searches.list': ['savedSearches'],
  'settings.get': ['settings'],
  'status.get': ['status', 'settings', 'agents'],
  'tasks.counts': ['tasks'],
  'tasks.entry': [],
  'tasks.list': ['tasks'],
  'tasks.previewReplyToMany': ['tasks'],
  'tasks.thread': ['tasks'],
  'tasks.callerView': ['tasks'],
  'webhooks.allowed': ['settings', 'deliveries'],
  'webhooks.log': ['deliveries'],
} satisfies Partial<Record<BridgeName, Topic[]>>;

export type ReadName = keyof typeof READS;

export const isReadName = (name: string): boolean => Object.hasOwn(READS, name);

declare module '@tanstack/react-query' {
  interface Register {
    queryMeta: { topics: Topic[]; showsOwnError?: true };
  }
}

export function read<Name extends ReadName>(
  name: Name,
  input: BridgeInput<Name>,
): UseQueryOptions<BridgeOutput<Name>> {
  return queryOptions<BridgeOutput<Name>>({
    queryKey: [name, input],
    queryFn: () => call(name, input),
    meta: { topics: READS[name] },
    structuralSharing: (old, fresh) =>
      withProtoKey.has(fresh as object) ? fresh : replaceEqualDeep(old, fresh),
  });
}

/** The live result of a procedure; undefined until it first arrives. */
export function useApi<Name extends ReadName>(
  name: Name,
  input: BridgeInput<Name>,
  enabled = true,
): BridgeOutput<Name> | undefined {
  return useQuery({ ...read(name, input), enabled }).data;
}

/** Like `useApi`, but keeps the previous result while a new input loads, so that nothing flickers. */
export function useApiKeepingPrevious<Name extends ReadName>(
  name: Name,
  input: BridgeInput<Name>,
): BridgeOutput<Name> | undefined {
  return useQuery({ ...read(name, input), placeholderData: keepPreviousData as never }).data;
}

/** The default agent's slug, which the window does not show. */
export function useDefaultAgent(): string | undefined {
  return useApi('agents.list', {})?.find((agent) => agent.isDefault)?.slug;
}

/** A thread can be any length, so only its latest tasks are loaded at first. */
export const THREAD_TASKS_AT_FIRST = 50;
