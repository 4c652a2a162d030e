// Makes another agent's parts ready for the thread: within the limits of any other message, and with their files stored.
import { createHash } from 'node:crypto';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { LIMITS } from '../../shared/limits.ts';
import { encode } from '../../a2a/codecs/json-text.ts';
import type { Part } from '../../a2a/model/a2a-types.ts';
import { type FileStore, writeFile } from '../../a2a/model/files.ts';
import type { RemotePart, RemoteTask } from '../../a2a/client/remote-task.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { storeWhole } from '../files/file-store.ts';
import { textOf } from '../../a2a/model/text-of.ts';

const WHOLE_TEXT = { filename: 'whole-text.txt', mediaType: 'text/plain' };

const shortened = (text: string): Part => ({
  text: `${text.slice(0, LIMITS.textCharacters - 1).toWellFormed()}…`,
});

/** Does in short steps what would hold up the merge's transaction: storing long texts, and hashing files. */
export async function prepareParts(task: RemoteTask, files: FileStore): Promise<RemoteTask> {
  for (const { parts } of [...task.history, ...task.artifacts, ...(task.status ? [task.status] : [])])
    for (const [at, part] of parts.entries())
      if ('text' in part && part.text.length > LIMITS.textCharacters) {
        await yieldToEventLoop();
        const ref = await writeFile(files.create(), [Buffer.from(part.text)]);
        parts.splice(at, 1, shortened(part.text), { ...WHOLE_TEXT, ...ref });
      } else if ('file' in part && part.digest === undefined) {
        const hash = createHash('sha256');
        for await (const base64 of encode([part], files)) hash.update(base64);
        part.digest = hash.digest('hex');
      }
  return task;
}

/** What is past a message's limits becomes a file, so nothing is lost. */
export function storedParts(tx: Transaction, given: RemotePart[]): Part[] {
  const all = given.map(({ digest: _, isToolCall: __, ...part }): Part => {
    if (!('raw' in part)) return part;
    const { raw, ...details } = part;
    return { ...details, ...storeWhole(tx, Buffer.from(raw, 'base64')) };
  });
  const text = textOf(all);
  const fitted =
    text.length <= LIMITS.textCharacters
      ? all
      : [
          shortened(text),
          { ...WHOLE_TEXT, ...storeWhole(tx, Buffer.from(text)) },
          ...all.filter((part) => !('text' in part)),
        ];
  if (fitted.length <= LIMITS.parts) return fitted;
  // A stored file stays a part, since only a part keeps it from being erased.
  const rest = fitted.slice(LIMITS.parts - 1);
  const others = rest.filter((part) => !('file' in part));
  const kept = [...fitted.slice(0, LIMITS.parts - 1), ...rest.filter((part) => 'file' in part)];
  if (others.length === 0) return kept;
  const ref = storeWhole(tx, Buffer.from(JSON.stringify(others)));
  return [...kept, { filename: 'other-parts.json', mediaType: 'application/json', ...ref }];
}
