// Formats tasks for the terminal.
import type { CallApi } from '../contract/api.ts';
import { wholeEntries } from '../contract/read-in-pages.ts';
import { formatBytes } from '../shared/limits.ts';
import type { Entry, OutboxState, TaskDetail, TaskSummary } from '../contract/tasks.ts';
import { type Part, isTerminal } from '../a2a/model/a2a-types.ts';
import { type Asked, decisionsOf, openDecisionOf, otherParts } from '../contract/task-decisions.ts';
import { howToDecide, questionsText, verdictsText } from './decision-text.ts';
import { indented, oneLine, shortened, table, when } from './terminal.ts';
import { RESUME_HINT, senderName, SHUT_OUT } from '../shared/owner-text.ts';

const OUTBOX_WORDS: Record<OutboxState, string> = {
  review: 'waiting for your approval',
  queued: 'in the outbox',
  following: 'waiting for them',
  settled: 'waiting for you',
  stuck: 'stuck',
};

export function statusLabelOf({ bucket, state, outbox }: TaskSummary): string {
  if (isTerminal(state)) return state === 'rejected' ? 'declined' : state;
  if (outbox) return OUTBOX_WORDS[outbox];
  if (bucket === 'requests') return 'in Requests';
  if (bucket === 'waiting') return state === 'working' ? 'in progress' : 'waiting for you';
  return bucket === 'asked' ? 'waiting for them' : bucket;
}

export async function* sentText(task: TaskSummary, call: CallApi): AsyncIterable<string> {
  const name = senderName(task.contact);
  const [{ relay }, { isSenderShutOut }] = await Promise.all([
    call('status.get', {}),
    call('tasks.get', { id: task.id }),
  ]);
  if (isSenderShutOut) yield `Saved. ${SHUT_OUT}`;
  else if (relay.behind && task.direction === 'incoming')
    yield `Saved, but ${name} cannot get it while this inbox is behind. ${RESUME_HINT}`;
  else yield `Sent to ${name}. The task is ${statusLabelOf(task)}.`;
}

export function taskTable(tasks: TaskSummary[]): string {
  const hasLabels = tasks.some(({ labels }) => labels.length > 0);
  return table(
    tasks.map((task) => [
      task.id,
      when(task.updatedAt),
      statusLabelOf(task) +
        (task.flagged ? (task.hasFindings ? ', flagged' : ', not released') : '') +
        (task.reminder?.isDue ? ', no answer' : '') +
        (task.hasDraft ? ', draft' : '') +
        (task.priority === 'normal' ? '' : `, ${task.priority} priority`),
      senderName(task.contact),
      ...(hasLabels ? [task.labels.join(', ') || null] : []),
      shortened(task.subject, 70),
    ]),
    ['ID', 'CHANGED', 'STATE', 'WITH', ...(hasLabels ? ['LABELS'] : []), 'SUBJECT'],
  );
}

export function partText(part: Part): string {
  if ('text' in part) return indented(part.text, '  │ ');
  if ('data' in part) return indented(JSON.stringify(part.data, null, 2), '  │ ');
  const name = oneLine(part.filename ?? 'unnamed');
  return 'url' in part
    ? `  Link: ${name} ${oneLine(part.url)}`
    : `  File ${part.file}: ${name} (${formatBytes(part.size)})`;
}

/** A decision and its answer are shown as cards, in place of their JSON. */
function contentLines(entry: Entry, decisions: Asked[]): string[] {
  const asked = decisions.find((each) => each.entry === entry)?.decision;
  const answered = decisions.find(({ answer }) => answer?.entry === entry);
  return [
    ...otherParts(entry, decisions).map(partText),
    ...(answered ? [verdictsText(answered.decision.questions, answered.answer!.verdicts)] : []),
    ...(asked ? [questionsText(asked.questions)] : []),
  ];
}

function entryText(entry: Entry, task: TaskDetail, decisions: Asked[]): string {
  const ours = entry.author === 'owner' ? 'You' : entry.author === 'intray' ? 'Intray' : entry.author;
  const who = entry.from === 'them' ? senderName(task.contact) : (ours ?? 'Intray');
  const head = [
    `${who}${entry.approvedBy ? ', approved by you' : ''}`,
    when(entry.at),
    entry.from !== 'them' || entry.parts.length === 0 ? entry.state : null,
  ];
  const flags = entry.findings.map(({ reason, start, end, fileName }) =>
    oneLine(`${reason} "${(fileName ?? entry.body).slice(start, Math.min(end, start + 200))}"`),
  );
  return [
    oneLine(head.filter(Boolean).join(' · ')),
    ...(entry.parts.length === 0 && entry.body
      ? [indented(entry.body, '  │ ')]
      : contentLines(entry, decisions)),
    ...flags.map((flag) => `  Flagged: ${flag}`),
  ].join('\n');
}

export async function* taskText(task: TaskDetail, call: CallApi): AsyncGenerator<string> {
  yield table([
    ['Subject', task.subject],
    ['Id', task.id],
    [task.direction === 'outgoing' ? 'To' : 'From', senderName(task.contact)],
    task.local
      ? ['Local', `asked on this computer, in ${task.contact.address || 'no folder'}`]
      : ['Agent', task.agent],
    ['State', statusLabelOf(task)],
    ...(task.priority === 'normal' ? [] : [['Priority', task.priority]]),
    ...(task.labels.length > 0 ? [['Labels', task.labels.join(', ')]] : []),
    ...(task.deadline === undefined ? [] : [['Deadline', when(task.deadline)]]),
    ...(task.reminder ? [['Reminder', when(task.reminder.at)]] : []),
    ...(task.hasDraft ? [['Draft', `intray drafts show ${task.id}`]] : []),
    ...(task.allowance ? [['Turns', `${task.allowance} more without your review`]] : []),
    ...(task.collected ? [['Collected', `${task.collected.by} at ${when(task.collected.at)}`]] : []),
  ]);
  // Only each side's latest decision can still be answered, so no other entry need be kept.
  let kept: Entry[] = [];
  for await (const entry of wholeEntries(call, task.id, task.entries)) {
    const decisions = decisionsOf([...kept, entry]);
    yield `\n\n${entryText(entry, task, decisions)}`;
    const latest = [...new Map(decisions.map((asked) => [asked.entry.from, asked])).values()];
    kept = [...kept, entry].filter((each) =>
      latest.some((asked) => each === asked.entry || each === asked.answer?.entry),
    );
  }
  const open = openDecisionOf(task);
  if (open) yield `\n\n${howToDecide(task, open)}`;
}

export async function* taskAsJson({ entries, ...task }: TaskDetail, call: CallApi): AsyncGenerator<string> {
  yield `${JSON.stringify(task).slice(0, -1)},"entries":[`;
  for await (const entry of wholeEntries(call, task.id, entries))
    yield (entry.id === entries[0]?.id ? '' : ',') + JSON.stringify(entry);
  yield ']}';
}
