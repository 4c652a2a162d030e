// Reads a task or thread of any size through the owner API, with one page in memory at a time.
import { countGarbage } from '../shared/garbage.ts';
import type { CallApi, Input } from './api.ts';
import type { Entry } from './tasks.ts';

/** `id` is their task's. */
export async function* wholeEntries(call: CallApi, id: string, entries: Entry[]): AsyncGenerator<Entry> {
  for (const entry of entries)
    yield entry.isLeftOut ? await call('tasks.entry', { id, entry: entry.id }) : entry;
}

export async function* threadMarkdown(call: CallApi, id: string): AsyncGenerator<string> {
  let cursor: Input<'export.thread'>['cursor'];
  do {
    const { markdown, next } = await call('export.thread', { id, cursor });
    countGarbage(markdown.length);
    yield markdown;
    cursor = next ?? undefined;
  } while (cursor);
}
