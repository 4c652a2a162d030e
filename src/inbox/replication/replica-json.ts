// What a task's replica holds: the whole task if it is small, and less the larger it is.
import { piecesOf, wholeText, type JsonText } from '../../a2a/codecs/json-text.ts';
import { taskJson } from '../../a2a/codecs/v1.ts';
import type { Artifact, Part } from '../../a2a/model/a2a-types.ts';
import { KB } from '../../shared/limits.ts';
import type { Store } from '../../sqlite/store.ts';
import { REPLICA_BYTES, REPLICA_HISTORY_BYTES } from '../../tunnel/task-replica.ts';
import { readWhole } from '../files/file-store.ts';
import { isQuarantined, type TaskRow } from '../tasks/rows.ts';
import { readSnapshot } from '../tasks/snapshots.ts';

/** Anyone can send a request, so its replica is kept small. */
const REQUEST_HISTORY_BYTES = 4 * KB;

export interface ReplicaJson {
  json: string;
  /** The reply lacks its large parts, so the replica serves a restore and no caller may read it. */
  isCut: boolean;
}

function sizeOf(text: JsonText): number {
  let bytes = 0;
  for (const piece of piecesOf(text))
    bytes += typeof piece === 'string' ? Buffer.byteLength(piece) : piece.size;
  return bytes;
}

function withoutLargeParts(artifact: Artifact): Artifact {
  let room = REPLICA_HISTORY_BYTES;
  const parts = artifact.parts.map((part): Part => {
    const bytes = 'file' in part ? part.size : Buffer.byteLength(JSON.stringify(part));
    if (bytes > room)
      return {
        text: `[${part.filename ?? 'A part'} is missing here: the inbox was restored from a backup that did not have it.]`,
      };
    room -= bytes;
    return part;
  });
  return { ...artifact, parts };
}

export function replicaJson(store: Store, task: TaskRow, isAnonymous: boolean): ReplicaJson {
  const historyBytes = isAnonymous && isQuarantined(task) ? REQUEST_HISTORY_BYTES : REPLICA_HISTORY_BYTES;
  const historyLength = task.bytes <= historyBytes ? undefined : 0;
  const snapshot = readSnapshot(store, task, { historyLength });
  const text = taskJson(snapshot);
  const isCut = historyLength === 0 && sizeOf(text) > REPLICA_BYTES;
  const kept = isCut
    ? taskJson({ ...snapshot, rest: { artifacts: snapshot.rest?.artifacts?.map(withoutLargeParts) } })
    : text;
  return { json: wholeText(kept, (file) => readWhole(store, file).toString('base64')), isCut };
}
