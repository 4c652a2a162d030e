// Finds the recent tasks that a rule would have caught.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { RulePreview } from '../../contract/rules.ts';
import { IntrayError } from '../../shared/errors.ts';
import { nameKey } from '../../shared/name-key.ts';
import { type Candidate, createMatcherCompiler } from '../search/matcher.ts';
import { parseQuery } from '../search/query.ts';
import { RANK_OF, taskBySeq } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { readSummary } from '../tasks/views.ts';
import type { RulesToTry } from './apply.ts';
import { problemWithQuery } from './checks.ts';
import { whyUntrusted } from './limits.ts';
import { readSenders } from './senders.ts';
import { readAsNew } from './stored-tasks.ts';

const TASKS_CHECKED = 1000;
const TASKS_SHOWN = 10;
/** After this long, other work gets a turn. */
const SLICE_MS = 8;

/** The task with the labels and priority that today's rules would give it. The owner's own come too late for a rule. */
function afterRules(rulesToTry: RulesToTry, arrived: Candidate): Candidate {
  let arrival = arrived;
  for (const { matcher, labels, priority } of rulesToTry(arrived)) {
    const { task, labelKeys } = arrival;
    if ((labels.length === 0 && !priority) || !matcher.matches(arrival, task.createdAt)) continue;
    const isSet = priority === 'low' || (priority === 'high' && !whyUntrusted(task));
    arrival = {
      ...arrival,
      task: isSet ? { ...task, priority: RANK_OF[priority] } : task,
      labelKeys: [...labelKeys, ...labels.map(nameKey)],
    };
  }
  return arrival;
}

export async function previewRule(
  core: TaskCore,
  rulesToTry: RulesToTry,
  match: string,
  signal?: AbortSignal,
): Promise<RulePreview> {
  const { store, clock } = core;
  const preview: RulePreview = { items: [], count: 0, checked: 0 };
  const senders = readSenders(store);
  const spelledOut = senders.spellOut(match);
  const problem = problemWithQuery(core, senders, spelledOut);
  if (problem) return { ...preview, problem };
  const warning = parseQuery(spelledOut, 0).senders.map(senders.warningAbout).find(Boolean);
  if (warning) preview.warning = warning;

  const matcher = createMatcherCompiler(store, senders.called)(spelledOut, clock.now());
  const waiting = store
    .sql<number>(`SELECT seq FROM tasks WHERE direction = 'incoming' ORDER BY seq DESC LIMIT ?`)
    .pluck()
    .all(TASKS_CHECKED)
    .toReversed();

  function slice(): void {
    for (const pauseAt = performance.now() + SLICE_MS; waiting.length > 0 && performance.now() < pauseAt;) {
      const task = taskBySeq(store, waiting.pop()!);
      const arrived = task && readAsNew(store, task);
      if (!arrived) continue;
      preview.checked += 1;
      // A date such as `today` is read as it would have been then.
      if (!matcher.matches(afterRules(rulesToTry, arrived), task.createdAt)) continue;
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
