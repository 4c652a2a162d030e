// The five rules of docs/relay.md, as checks on what callers were told and on what the inbox has.
//
// Each fact is dropped only by one of the rules' exceptions: see `loseRelayDisk`, `moveTo` and `admitted`.
import { PARTIAL_HISTORY } from '../../src/a2a/model/a2a-types.ts';
import { DAY, SECOND } from '../../src/shared/clock.ts';
import { LIMITS } from '../../src/shared/limits.ts';
import type { Time } from './time.ts';
import type { StoredTask } from './world.ts';

export type Address = 'relay' | 'local';
export type Outcome = 'acknowledged' | 'refused' | 'unknown';

/** A fact is confirmed once the laptop has been in step with the relay since. */
interface Fact {
  isConfirmed?: boolean;
}

export interface Key {
  id: string;
  secret: string;
  expiresAt?: number;
  shutOut?: Fact & { how: string };
}

export interface Caller {
  name: string;
  agent: string;
  contactId?: string;
  /** The newest is last. An anonymous caller has none. */
  keys: Key[];
  /** The owner has revoked or blocked it, so its held mail is rejected. */
  isBanned?: boolean;
}

export interface Message extends Fact {
  /** Unique, and the whole of its text. */
  text: string;
  file?: string;
  caller: Caller;
  address: Address;
  task?: Task;
  outcome: Outcome;
  /** It was acknowledged at its first try, and no recovery has put it in another place. */
  isInOrder?: boolean;
  /** Its key had been retired, though the relay may not have known. */
  hadRetiredKey?: boolean;
  /** The relay acknowledged it while the laptop was away. */
  wasHeld?: boolean;
  /** The task under which the real inbox was seen to have it. */
  storedIn?: string;
  /** `lost` falls under an exception. For `gap`, the relay knew only that there was a message. */
  fate?: 'lost' | 'gap';
}

interface Ending extends Fact {
  state: string;
  reply?: string;
  /** The laptop showed it while cut off, so the relay cannot know of it yet. */
  isUnknownToRelay?: boolean;
}

export interface Task {
  id: string;
  caller: Caller;
  /** The true time and the laptop's running time at its latest message. */
  activeAt: { now: number; ranMs: number };
  ending?: Ending;
  /** The latest cancel that was not refused. */
  cancel?: Fact & { isHeld: boolean };
  deletion?: Fact;
  /** It was deleted in this or another copy of the inbox, so its answer and history may be gone. */
  wasDeleted?: boolean;
  /** Each side told the caller something else while they were cut off. */
  mustTellOwner?: boolean;
  /** The relay's disk has lost its ending, which the laptop has yet to publish again. */
  isStaleAtRelay?: boolean;
  /** It came back by recovery, and nobody has acted on it since. */
  isRecovered?: boolean;
  hasExpired?: boolean;
}

export interface Webhook extends Fact {
  id: string;
  task?: Task;
  state: 'added' | 'deleted' | 'refused' | 'unknown';
}

const FINAL = new Set(['completed', 'rejected', 'canceled', 'failed']);
const GAP = 'Messages are missing';
export const isFinal = (state?: string) => FINAL.has(state);
export const stateOf = (task): string => task.status.state.replace('TASK_STATE_', '').toLowerCase();
const has = (json: string, { text }: Message) => json.includes(`"text":"${text}"`);
const holders = (inbox: StoredTask[], message: Message) =>
  inbox.flatMap((task) =>
    task.messages.filter(({ json }) => has(json, message)).map(({ seq }) => ({ task, seq })),
  );

export class Model {
  readonly callers: Caller[] = [];
  readonly messages: Message[] = [];
  readonly tasks = new Map<string, Task>();
  readonly webhooks: Webhook[] = [];
  /** Answers that the owner took back. */
  readonly undone = new Set<string>();
  readonly violations: string[] = [];
  hasHadWrongClock = false;
  /** The relay has gone back to a backup since the laptop was last in step. */
  isRelayStale = false;
  readonly #time: Time;

  constructor(time: Time) {
    this.#time = time;
  }

  require(condition: unknown, rule: number, what: string) {
    if (!condition) this.violations.push(`Rule ${rule}: ${what}`);
  }

  messagesOf = (task: Task) => this.messages.filter((message) => message.task === task);
  get keys() {
    return this.callers.flatMap((caller) => caller.keys);
  }

  acknowledged(message: Message, taskId: string) {
    const activeAt = { now: this.#time.now, ranMs: this.#time.laptop.ranMs };
    // The retry of a follow-up that could not be applied is answered with the task in which it is kept.
    const task = message.task ?? this.tasks.get(taskId) ?? { id: taskId, caller: message.caller, activeAt };
    const isFirst = this.messagesOf(task)[0] === message;
    this.require(task.id === taskId || !isFirst, 1, `${message.text} was acknowledged for two tasks`);
    if (message.outcome === 'refused') task.activeAt = activeAt;
    this.tasks.set(task.id, task);
    Object.assign(message, { task, outcome: 'acknowledged' });
    return task;
  }

  /** A request with this key was not turned away. */
  admitted(key: Key | undefined, shutOut: Key['shutOut'], address: Address) {
    const isExcused = address === 'relay' && !shutOut?.isConfirmed;
    this.require(
      !shutOut || isExcused,
      5,
      `${key?.id} was ${shutOut?.how}, and got in at the ${address} address`,
    );
  }

  /** `before` is the ending that was known when the request began. `isCutOff` is for what the laptop itself shows. */
  shown(json, address: Address, { before, isCutOff }: { before?: Ending; isCutOff?: boolean }) {
    const task = this.tasks.get(json.id);
    if (!task) return;
    const state = stateOf(json);
    const reply = json.artifacts?.[0]?.parts[0].text;
    const said = JSON.stringify([json.status, json.artifacts]);
    for (const text of this.undone) this.require(!said.includes(text), 2, `${text} was taken back, yet sent`);
    if (address === 'relay' && task.isStaleAtRelay) return;
    const { ending } = task;
    if (address === 'relay' && ending?.isUnknownToRelay && state !== ending.state) {
      task.mustTellOwner ||= state === 'canceled';
      return;
    }
    // The laptop cannot know of a cancel that the relay holds.
    if (address === 'local' && ending?.state === 'canceled' && !ending.isConfirmed && state !== 'canceled') {
      if (!isFinal(state)) return;
      if (isCutOff) {
        task.ending = { state, reply, isUnknownToRelay: true };
        task.mustTellOwner = true;
        return;
      }
    }
    if (!isFinal(state))
      return this.require(
        !before || before !== ending,
        2,
        `${task.id} was ${before?.state}, and then ${state}`,
      );
    task.ending ??= { state, reply, isUnknownToRelay: address === 'local' && isCutOff };
    this.require(task.ending.state === state, 2, `${task.id} was ${task.ending.state}, and then ${state}`);
    task.ending.reply ??= reply;
    if (reply !== undefined)
      this.require(task.ending.reply === reply, 2, `${task.ending.reply} was the reply, and then ${reply}`);
  }

  /** The messages that the task's history must have by now at this address. Call it before asking. */
  owed(task: Task, address: Address) {
    if (address === 'relay' && this.isRelayStale) return [];
    return this.messagesOf(task).filter(
      (message) =>
        message.outcome === 'acknowledged' &&
        message.fate !== 'lost' &&
        (address === 'local' ? message.storedIn : message.isConfirmed || message.wasHeld),
    );
  }

  /** The answer to a GetTask, which asked for everything. */
  shownWhole(json, owed: Message[]) {
    const task = this.tasks.get(json.id);
    if (task.wasDeleted) return;
    const state = stateOf(json);
    if (state === 'completed') this.require(json.artifacts?.length, 2, `${task.id} has lost its reply`);
    const history = JSON.stringify(json.history ?? []);
    const isMarked = json.metadata?.[PARTIAL_HISTORY] || history.includes(GAP);
    for (const message of owed) {
      // A follow-up that could not be applied is kept as a task of its own.
      const isApart = message.storedIn
        ? message.storedIn !== task.id
        : isFinal(state) || task.caller.isBanned;
      if (has(history, message))
        this.require(!message.file || history.includes(message.file), 1, `${message.text} has lost its file`);
      else this.require(isMarked || isApart, 4, `${task.id} was shown without ${message.text}, unmarked`);
    }
  }

  /** A responder was given this prompt. */
  responderRan(prompt: string, isCutOff: boolean) {
    const task = this.messages.findLast((message) => prompt.includes(message.text))?.task;
    if (!task) return;
    this.require(!task.isRecovered, 1, `a responder ran on ${task.id} again, after its recovery`);
    if (isCutOff) return;
    this.require(
      !task.cancel?.isHeld || task.caller.isBanned,
      2,
      `a responder ran on ${task.id} after its cancel`,
    );
    for (const message of this.messagesOf(task).filter(
      ({ wasHeld, fate, storedIn }) => wasHeld && !fate && !storedIn,
    ))
      this.require(
        prompt.includes(message.text) || task.caller.isBanned,
        4,
        `a responder ran without ${message.text}`,
      );
  }

  webhookCalled(id: string, json, isCutOff: boolean) {
    const webhook = this.webhooks.find((each) => each.id === id);
    const task = this.tasks.get(json.id);
    this.require(webhook.state !== 'refused', 3, `${id} was refused, and is called`);
    const mayBeUnknown = (isCutOff && !webhook.isConfirmed) || task?.caller.isBanned;
    this.require(webhook.state !== 'deleted' || mayBeUnknown, 1, `${id} was deleted, and is called`);
    this.require(!task?.isRecovered, 1, `${id} was called for a task that was only recovered`);
    this.shown(json, 'local', { isCutOff });
  }

  /** Checks what holds of the real inbox at every moment. */
  observe(inbox: StoredTask[]) {
    const lastSeq = new Map<string, number>();
    for (const message of this.messages) {
      const [found, again] = holders(inbox, message);
      this.require(!again, 1, `${message.text} is in the inbox twice`);
      if (!found) continue;
      this.require(message.outcome !== 'refused', 3, `${message.text} was refused, and is in the inbox`);
      message.storedIn = found.task.id;
      if (!message.isInOrder) continue;
      const queue = `${message.caller.name} ${message.address}`;
      this.require(found.seq > (lastSeq.get(queue) ?? 0), 1, `${message.text} is out of order`);
      lastSeq.set(queue, found.seq);
    }
    for (const { id, state, notes } of inbox) {
      const task = this.tasks.get(id);
      if (!task) continue;
      this.require(!task.deletion, 1, `${id} was deleted, and is back`);
      this.require(state !== 'canceled' || task.cancel, 3, `${id} was canceled by a cancel that was refused`);
      if (notes.includes('was refused when') && !this.hasHadWrongClock)
        this.require(task.caller.isBanned || this.messagesOf(task)[0].hadRetiredKey, 1, `${id} was rejected`);
      if (state === 'failed' && !task.hasExpired) this.#expired(task);
    }
  }

  #expired(task: Task) {
    task.hasExpired = true;
    // A clock that stays wrong for a day of running is believed.
    const isOld = this.#time.now - task.activeAt.now >= LIMITS.requestDays * DAY;
    const mayLookOld = this.hasHadWrongClock && this.#time.laptop.ranMs >= DAY;
    const wasLost = this.messagesOf(task).some(({ fate }) => fate);
    this.require(isOld || mayLookOld || wasLost, 1, `${task.id} has expired, though its caller wrote lately`);
  }

  /** The laptop has collected all mail, and the relay has confirmed every change. */
  inStep(inbox: StoredTask[]) {
    this.observe(inbox);
    this.isRelayStale = false;
    for (const message of this.messages) {
      if (message.outcome !== 'acknowledged' || message.fate) continue;
      const wasDeleted = this.tasks.get(message.storedIn)?.wasDeleted;
      this.require(
        wasDeleted || holders(inbox, message).length > 0,
        1,
        `${message.text} is not in the inbox`,
      );
      message.isConfirmed = true;
    }
    for (const task of this.tasks.values()) {
      const stored = inbox.find(({ id }) => id === task.id);
      const { ending } = task;
      // The cancel of a caller who has been shut out since falls under the exception for revocations.
      if (ending?.state === 'canceled' && !ending.isConfirmed && task.caller.isBanned)
        task.ending = undefined;
      else if (ending && stored)
        this.require(
          stored.state === ending.state,
          2,
          `${task.id} was ${ending.state}, and is ${stored.state}`,
        );
      if (task.mustTellOwner && stored)
        this.require(/cancel/.test(stored.notes), 2, `the owner was not told of the cancel of ${task.id}`);
      task.mustTellOwner = task.isStaleAtRelay = false;
      if (ending) ending.isUnknownToRelay = false;
    }
    // A key has expired for good once the laptop has seen that by a clock that is right.
    const { now, laptop, relay } = this.#time;
    for (const key of this.keys)
      if (Math.min(now, laptop.now(), relay.now()) > key.expiresAt + SECOND)
        key.shutOut ??= { how: 'expired' };
    for (const fact of this.#facts()) fact.isConfirmed = true;
  }

  #facts(): Fact[] {
    const ofTasks = [...this.tasks.values()].flatMap(({ ending, cancel, deletion }) => [
      ending,
      cancel,
      deletion,
    ]);
    return [...ofTasks, ...this.webhooks, ...this.keys.map((key) => key.shutOut)].filter(Boolean);
  }

  /** The first exception. What the inbox has is still owed, and the relay must have it again once they are in step. */
  loseRelayDisk(inbox: StoredTask[]) {
    this.observe(inbox);
    this.isRelayStale = true;
    for (const message of this.messages) {
      if (!message.storedIn && message.outcome === 'acknowledged') message.fate = 'lost';
      message.isConfirmed = message.wasHeld = false;
    }
    for (const task of this.tasks.values()) {
      const state = inbox.find(({ id }) => id === task.id)?.state;
      task.isStaleAtRelay = isFinal(state) || task.wasDeleted;
      if (task.ending?.state !== state && !task.ending?.isConfirmed) task.ending = undefined;
      if (task.cancel) task.cancel.isHeld = false;
      task.mustTellOwner = false;
    }
    for (const webhook of this.webhooks)
      if (webhook.state === 'deleted' && !webhook.isConfirmed) webhook.state = 'unknown';
    for (const { shutOut } of this.keys) if (shutOut) shutOut.isConfirmed = false;
    for (const { deletion } of this.tasks.values()) if (deletion) deletion.isConfirmed = false;
  }

  /**
   * The second exception: another copy becomes the real inbox. `atRelay` is each task as the relay shows it. A restore
   * that replaces the inbox keeps the keys that this had shut out.
   */
  moveTo(copy: StoredTask[], atRelay: Map<Task, any>, keepsKeys: boolean) {
    for (const message of this.messages) {
      const json = atRelay.get(message.task);
      const history = JSON.stringify(json?.history ?? []);
      const isInCopy = holders(copy, message).length > 0;
      if (message.storedIn && !isInCopy) {
        const isOwn = message.storedIn === message.task?.id;
        const isCounted =
          isOwn && message.isConfirmed && (json?.metadata?.[PARTIAL_HISTORY] || history.includes(GAP));
        // The relay also shows mail that it has yet to delete, which is not lost either.
        if (!has(history, message)) message.fate = isCounted && message.fate !== 'lost' ? 'gap' : 'lost';
        message.isInOrder = false;
      }
      message.wasHeld = false;
    }
    for (const task of this.tasks.values()) {
      const own = copy.find(({ id }) => id === task.id);
      const json = atRelay.get(task);
      const state = json && stateOf(json);
      if (task.ending && state !== task.ending.state) {
        // Where the relay shows another ending, that one was shown too, while the two were cut off.
        if (
          own?.state !== task.ending.state ||
          isFinal(state) ||
          !task.ending.isConfirmed ||
          this.isRelayStale
        )
          task.ending = undefined;
        else task.ending.reply = undefined;
      }
      if (task.ending && task.wasDeleted) task.ending.reply = undefined;
      if (own || !task.deletion?.isConfirmed || !json) task.deletion = undefined;
      if (task.cancel) task.cancel.isHeld = false;
      task.mustTellOwner = false;
      const isNew = !own || (isFinal(state) && !isFinal(own.state));
      const isSettled =
        this.messagesOf(task).every((each) => each.isConfirmed) && task.cancel?.isConfirmed !== false;
      task.isRecovered = Boolean(json) && isNew && isSettled && !task.cancel && !this.isRelayStale;
    }
    // Webhooks are not in a replica.
    for (const webhook of this.webhooks) if (webhook.state === 'deleted') webhook.state = 'unknown';
    for (const key of this.keys)
      if (!key.shutOut?.isConfirmed && !(keepsKeys && key.shutOut?.how === 'revoked'))
        key.shutOut = undefined;
  }
}
