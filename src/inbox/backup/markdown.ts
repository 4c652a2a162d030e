// Exports a thread as Markdown. Another viewer will open it, so no sender's text may become a link, an image or HTML.
import type { Output } from '../../contract/api.ts';
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { senderName } from '../../shared/owner-text.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { readEntry, readSummary } from '../tasks/views.ts';
import type { Entry, TaskSummary } from '../../contract/tasks.ts';
import type { Part, TaskState } from '../../a2a/model/a2a-types.ts';

const STATE_NAMES: Record<TaskState, string> = {
  submitted: 'waiting for an answer',
  working: 'in progress',
  'input-required': 'a question was asked',
  'auth-required': 'waiting for a sign-in',
  completed: 'completed',
  failed: 'failed',
  canceled: 'canceled',
  rejected: 'declined',
};

const inline = (text: string): string =>
  text.replaceAll(/\s+/g, ' ').replaceAll(/[\\`*_[\]<>&#|~$@]|:(?=\/\/)|(?<=www)\./gi, String.raw`\$&`);

function fenced(text: string, language: string): string {
  const longest = text.matchAll(/`{3,}/g).reduce((most, [run]) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

const timeOf = (at: number): string => `${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC`;

function partMarkdown(part: Part, isOwners: boolean): string {
  // The owner's text is a block quote, so that a code block which the owner left open ends with the message.
  if ('text' in part)
    return isOwners ? part.text.trimEnd().replaceAll(/^/gm, '> ') : fenced(part.text, 'text');
  if ('data' in part) return fenced(JSON.stringify(part.data, null, 2), 'json');
  const name = inline(part.filename ?? 'unnamed');
  return 'url' in part
    ? `Linked file: ${name}\n\n${fenced(part.url, 'text')}`
    : `File: ${name} (${formatBytes(part.size)})`;
}

function writerOf({ from, author, approvedBy }: Entry, task: TaskSummary, handle: string): string {
  if (from === 'them') return senderName(task.contact);
  if (author === 'owner') return handle;
  if (author === null || author === 'intray') return 'Intray';
  return approvedBy ? `${author}, approved by ${handle}` : author;
}

function entryMarkdown(entry: Entry, task: TaskSummary, handle: string): string[] {
  const moved = entry.state && entry.state !== 'submitted' ? [STATE_NAMES[entry.state]] : [];
  const isOwners = entry.from === 'us' && entry.author === 'owner';
  return [
    `## ${[inline(writerOf(entry, task, handle)), timeOf(entry.at), ...moved].join(' · ')}`,
    ...entry.findings.map(({ reason }) => `**Flagged:** ${inline(reason)}`),
    ...(entry.from === 'note'
      ? [inline(entry.body)]
      : entry.parts.map((part) => partMarkdown(part, isOwners))),
  ];
}

function headingMarkdown(task: TaskSummary, handle: string): string {
  const facts = [
    `- ${task.direction === 'outgoing' ? 'To' : 'From'}: ${inline(senderName(task.contact))}`,
    `- Agent: ${handle}/${task.agent}`,
    `- State: ${STATE_NAMES[task.state]}`,
    ...(task.labels.length > 0 ? [`- Labels: ${inline(task.labels.join(', '))}`] : []),
    ...(task.priority === 'normal' ? [] : [`- Priority: ${task.priority}`]),
    `- Task: ${task.id}`,
  ];
  return `# ${inline(task.subject)}\n\n${facts.join('\n')}\n`;
}

type MarkdownPage = Output<'export.thread'>;

/** The page of a thread that follows `cursor`. It ends after a whole entry. */
export function markdownPage(
  store: Reader,
  thread: TaskRow[],
  handle: string,
  cursor = { task: 0, entry: 0 },
): MarkdownPage {
  const later = store
    .sql<number>('SELECT seq FROM entries WHERE taskSeq = ? AND seq > ? ORDER BY seq')
    .pluck();
  let markdown = '';
  for (const task of thread.filter(({ seq }) => seq >= cursor.task)) {
    const summary = readSummary(store, task);
    const isBegun = task.seq === cursor.task;
    if (!isBegun) markdown += (task === thread[0] ? '' : '\n') + headingMarkdown(summary, handle);
    for (const entry of later.all(task.seq, isBegun ? cursor.entry : 0)) {
      markdown += `\n${entryMarkdown(readEntry(store, task, entry)!, summary, handle).join('\n\n')}\n`;
      if (markdown.length > LIMITS.openedBytes) return { markdown, next: { task: task.seq, entry } };
    }
  }
  return { markdown, next: null };
}
