// Exports a task as Markdown. Another viewer will open it, so no sender's text may become a link, an image or HTML.
import { formatBytes } from '../../shared/limits.ts';
import type { Entry, TaskDetail } from '../../contract/tasks.ts';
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

function writerOf({ from, author, approvedBy }: Entry, task: TaskDetail, handle: string): string {
  if (from === 'them') return task.contact.name;
  if (author === 'owner') return handle;
  if (author === null || author === 'intray') return 'Intray';
  return approvedBy ? `${author}, approved by ${handle}` : author;
}

function entryMarkdown(entry: Entry, task: TaskDetail, handle: string): string[] {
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

export function taskMarkdown(task: TaskDetail, handle: string): string {
  const facts = [
    `- ${task.direction === 'outgoing' ? 'To' : 'From'}: ${inline(task.contact.name)}`,
    `- Agent: ${handle}/${task.agent}`,
    `- State: ${STATE_NAMES[task.state]}`,
    `- Task: ${task.id}`,
  ];
  const entries = task.entries.flatMap((entry) => entryMarkdown(entry, task, handle));
  return `${[`# ${inline(task.subject)}`, facts.join('\n'), ...entries].join('\n\n')}\n`;
}
