// Claude Code leaves a hook running when its own prompt is accepted. Only its transcript shows that it has gone on.
import { createReadStream, statSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { Json } from '../../a2a/model/a2a-types.ts';
import { listOf, member, textOf } from '../../a2a/model/decisions/json.ts';
import { MB } from '../../shared/limits.ts';

/** Returns the function that says whether every use of `tool` has its result, one of them since `since`. */
export function followTranscript(path: string, tool: string, since: number): () => Promise<boolean> {
  const unfinished = new Set<Json | undefined>();
  let hasFinishedOne = false;
  let position: number | undefined;

  function read(entry: Json): void {
    for (const block of listOf(member(member(entry, 'message'), 'content')) ?? []) {
      if (member(block, 'type') === 'tool_use' && member(block, 'name') === tool)
        unfinished.add(member(block, 'id'));
      else if (unfinished.delete(member(block, 'tool_use_id')))
        hasFinishedOne ||= Date.parse(textOf(member(entry, 'timestamp')) ?? '') > since;
    }
  }

  return async () => {
    const { size } = statSync(path);
    position ??= Math.max(size - 2 * MB, 0);
    if (size <= position) return false;
    const added = await buffer(createReadStream(path, { start: position, end: size - 1 }));
    const whole = added.lastIndexOf('\n') + 1;
    position += whole;
    for (const line of added.toString('utf8', 0, whole).split('\n')) {
      try {
        read(JSON.parse(line) as Json);
      } catch {
        // The first line may have been entered in its middle.
      }
    }
    return hasFinishedOne && unfinished.size === 0;
  };
}
