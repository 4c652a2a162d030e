// The sealed replicas of tasks that a laptop publishes, so that callers can collect replies while it is away.
import { hash } from 'node:crypto';
import { z } from 'zod';
import { MB } from '../shared/limits.ts';
import { readJson } from '../shared/json.ts';
import type { Part, Task } from '../a2a/model/a2a-types.ts';
import { pack, unpack } from './pack.ts';
import { jsonBytes, NO_BYTES } from '../shared/bytes.ts';
import type { KeyPair } from './keys.ts';
import { type SealBox, unsealBox } from './sealing.ts';

/** A task that holds more is published without its history. */
export const REPLICA_HISTORY_BYTES = MB;
/** A task that is still larger is published for the laptop alone, without its large parts. */
export const REPLICA_BYTES = 8 * MB;
export const REPLICAS_PER_CALL = 128;
export const REPLICAS_CALL_BYTES = 3 * REPLICA_BYTES;

const replicaList = z
  .array(
    z.object({
      contactId: z.string(),
      tag: z.hex().length(32),
      /** The ids of the held requests that this replica already reflects. The name is part of the protocol. */
      letterIds: z.array(z.string()),
    }),
  )
  .max(2 * REPLICAS_PER_CALL);

/** An empty box deletes the replica. */
export type SealedReplica = z.infer<typeof replicaList>[number] & { box: Buffer };

export interface TaskReplica {
  format: 1;
  /** The operation ids of the task's follow-ups, by which the relay recognises a retry. */
  operationIds: string[];
  task: Task;
  /** Only for an anonymous task. */
  stranger?: StrangerFacts;
}

export interface StrangerFacts {
  isApproved: boolean;
  /** A key for the sender. It is kept apart from the task, so that recovery never stores it in one. */
  offer?: { part: Part; expiresAt: number };
}

/** How the relay names a task, since the id itself is a secret. */
export function taskTag(taskId: string): string {
  return hash('sha256', `intray task ${taskId}`, 'hex').slice(0, 32);
}

/** Stored replicas are sealed under this label, so it must never change. */
const labelOf = (taskId: string): string => `copy ${taskId}`;

export function sealReplica(
  sealBox: SealBox,
  taskId: string,
  taskJson: string,
  operationIds: string[],
  stranger?: StrangerFacts,
): Buffer {
  const json = `{"format":1,"operationIds":${JSON.stringify(operationIds)},"task":${taskJson}${stranger ? `,"stranger":${JSON.stringify(stranger)}` : ''}}`;
  return sealBox(Buffer.from(json), labelOf(taskId));
}

export function unsealReplica(pair: KeyPair, taskId: string, box: Buffer): TaskReplica | null {
  const plain = unsealBox(pair, box, labelOf(taskId));
  return plain && (readJson(plain.toString()) as TaskReplica);
}

export function packReplicas(replicas: SealedReplica[]): Buffer {
  const list = replicas.map(({ contactId, tag, letterIds }) => ({ contactId, tag, letterIds }));
  return pack([jsonBytes(list), ...replicas.map(({ box }) => box)]);
}

export function unpackReplicas(packed: Buffer): SealedReplica[] {
  const [list = NO_BYTES, ...boxes] = unpack(packed);
  return replicaList
    .parse(JSON.parse(list.toString()))
    .map((listed, index) => ({ ...listed, box: boxes[index] ?? NO_BYTES }));
}
