// The page's script. The task's id is in the link's fragment, which a browser sends to no server.
import { SECOND } from '../../../../shared/clock.ts';
import {
  isTerminal,
  type Message,
  PARTIAL_HISTORY,
  type Task,
  type WirePart,
  stateOf,
} from '../../../model/a2a-types.ts';
import { member } from '../../../model/decisions/json.ts';
import { ADDRESS, call, CallError } from './calls.ts';
import { showInvitation } from './invitation.ts';
import { startComposer } from './composer.ts';
import { startCopyButtons } from './copy.ts';
import { showLink, showState, showStateOf, showTask } from './conversation.ts';
import { byId, submitting } from './dom.ts';

/** Strangers share few streams, and tabs stay open for days. So the page polls, and less often as a task stays quiet. */
const POLL_MS = { least: 2 * SECOND, most: 30 * SECOND, hidden: 120 * SECOND };
const NOT_FOUND = new Set<unknown>(['task_not_found', 'unauthenticated', 'agent_not_found']);

let taskId: string | undefined;
let task: Task | undefined;
let changedAt = 0;
let timer: ReturnType<typeof setTimeout> | undefined;
/** Rises whenever an answer that is on its way would be out of date. */
let turn = 0;
/** It changes only after a send has succeeded, so that a follow-up which is sent again arrives once. */
let messageId = randomId();

/** `crypto.randomUUID` is missing on a plain HTTP address on the local network. */
function randomId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

const isOver = (): boolean => task !== undefined && isTerminal(stateOf(task));

function pollLater(): void {
  clearTimeout(timer);
  if (isOver() && !task?.metadata?.[PARTIAL_HISTORY]) return;
  const quietMs = Date.now() - changedAt;
  const delay = Math.min(
    Math.max(quietMs / 10, POLL_MS.least),
    document.hidden ? POLL_MS.hidden : POLL_MS.most,
  );
  timer = setTimeout(() => void poll(), delay);
}

/** A relay leaves out a large task's messages, and those that the page has already shown should stay. */
function withShownHistory(given: Task): Task {
  if (!given.metadata?.[PARTIAL_HISTORY] || !task?.history) return given;
  const shown = new Set(task.history.map((message) => message.messageId));
  const added = given.history?.filter((message) => !shown.has(message.messageId)) ?? [];
  return { ...given, history: [...task.history, ...added] };
}

function take(given: Task): void {
  const latest = withShownHistory(given);
  turn++;
  if (JSON.stringify(latest.status) !== JSON.stringify(task?.status)) changedAt = Date.now();
  task = latest;
  showTask(latest, answerForm);
  pollLater();
}

async function poll(): Promise<void> {
  const id = taskId;
  const ownTurn = ++turn;
  if (id === undefined) return;
  try {
    // The history may hold large files, so it is fetched only after a change.
    const brief =
      task && !task.metadata?.[PARTIAL_HISTORY] && (await call('GetTask', { id, historyLength: 0 }));
    const isSame = brief && JSON.stringify(brief.status) === JSON.stringify(task?.status);
    const whole = isSame ? undefined : await call('GetTask', { id });
    if (ownTurn !== turn) return;
    if (whole) return take(whole);
    if (task) showStateOf(task);
  } catch (error) {
    if (ownTurn !== turn) return;
    const code = error instanceof CallError ? error.code : undefined;
    if (NOT_FOUND.has(code)) {
      byId('keep').hidden = true;
      return showState('There is no conversation at this link. Check that it was copied whole.');
    }
    if (code === 'away') showState('The inbox is offline just now. This page will catch up when it is back.');
    else showState('The inbox cannot be reached just now. This page keeps trying.');
  }
  pollLater();
}

function enter(id: string | undefined): void {
  taskId = id;
  task = undefined;
  changedAt = Date.now();
  showLink(id === undefined ? null : `${ADDRESS}#task=${id}`);
}

async function send(parts: WirePart[], typedName = ''): Promise<void> {
  const before = task;
  const name = typedName || member(before?.history?.[0]?.metadata?.intray, 'name');
  const earlier = before && (isOver() ? { referenceTaskIds: [before.id] } : { taskId: before.id });
  const message: Message<WirePart> = {
    messageId,
    role: 'ROLE_USER',
    parts,
    ...earlier,
    ...(name ? { metadata: { intray: { name } } } : {}),
  };
  const sent = await call('SendMessage', { message, configuration: { returnImmediately: true } }).catch(
    (error: unknown) => {
      void poll();
      throw error;
    },
  );
  messageId = randomId();
  const isNew = sent.id !== taskId;
  if (isNew) {
    history.pushState(null, '', `${ADDRESS}#task=${sent.id}`);
    enter(sent.id);
    scrollTo(0, 0);
  }
  // The answer to a large send leaves out the history.
  take({
    ...sent,
    history: sent.history?.length ? sent.history : [...((!isNew && before?.history) || []), message],
  });
  byId('state').focus({ preventScroll: isNew });
}

/** An answer does not name its form, so it must not be sent once the owner has asked something else. */
async function answerForm(parts: WirePart[], questionId: string): Promise<void> {
  const { status } = await call('GetTask', { id: taskId, historyLength: 0 });
  if (status.message.messageId === questionId) return send(parts);
  await poll();
  showState('The conversation moved on while you were answering, so your answer was not sent.');
}

function followLink(): void {
  // A link that was pasted from prose may have gained a full stop or a bracket.
  enter(/^#task=([\w-]+)/.exec(location.hash)?.[1]?.toLowerCase());
  showInvitation();
  void poll();
}

startCopyButtons();
byId('withdraw').onclick = () => {
  if (confirm('Withdraw this request? It will get no reply.'))
    void submitting(byId('more'), byId('problem'), async () =>
      take(await call('CancelTask', { id: taskId })),
    );
};
addEventListener('popstate', followLink);
document.addEventListener('visibilitychange', () => {
  if (!document.hidden && !isOver()) void poll();
});
startComposer(send);
followLink();
