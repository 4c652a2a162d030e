// Finds the recent tasks that a rule would have caught.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { RulePreview } from '../../contract/rules.ts';
import { IntrayError } from '../../shared/errors.ts';
import { createMatcherCompiler } from '../search/matcher.ts';
import { taskBySeq } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { readSummary } from '../tasks/views.ts';
import { problemWithQuery } from './checks.ts';
import { readAsNew } from './stored-tasks.ts';

const TASKS_CHECKED = 1000;
const TASKS_SHOWN = 10;
/** After this long, other work gets a turn. */
const SLICE_MS = 8;

export async function previewRule(core: TaskCore, match: string, signal?: AbortSignal): Promise<RulePreview> {
  const { store, clock } = core;
  const preview: RulePreview = { items: [], count: 0, checked: 0 };
  const problem = problemWithQuery(core, match);
  if (problem) return { ...preview, problem };

  const matcher = createMatcherCompiler(store)(match, clock.now());
  const waiting = store
    .sql<number>(`SELECT seq FROM tasks WHERE direction = 'incoming' ORDER BY seq DESC LIMIT ?`)
    .pluck()
    .all(TASKS_CHECKED)
    .toReversed();

  function slice(): void {
    for (const pauseAt = performance.now() + SLICE_MS; waiting.length > 0 && performance.now() < pauseAt;) {
      const task = taskBySeq(store, waiting.pop()!);
      if (!task) continue;
      preview.checked += 1;
      // A date such as `today` is read as it would have been then.
      if (!matcher.matches(readAsNew(store, task), task.createdAt)) continue;
      preview.count += 1;
      if (preview.items.length < TASKS_SHOWN) preview.items.push(readSummary(store, task));
    }
  }

  for (;;) {
    store.read(slice);
    if (waiting.length === 0) return preview;
    await yieldToEventLoop();
    if (signal?.aborted || !store.db.open) throw new IntrayError('unavailable', 'The preview was stopped.');
  }
}
