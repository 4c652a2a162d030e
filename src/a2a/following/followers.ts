import { LIMITS } from '../../contract/limits.ts';
import { Refusal } from '../../contract/refusal.ts';
import type { Clock } from '../../contract/time.ts';
import { type Caller, objectionTo } from '../admission/admit.ts';
import type { Roster } from '../admission/roster.ts';
import type { Result, Stream, Wait } from '../outcome.ts';
import { EventStream } from './event-stream.ts';
import type { Follower, OpenRequest } from './follower.ts';
import { Waiter } from './waiter.ts';

/** One owner's open streams and waits, and the roster that they are judged by. */
interface Audience {
  roster: Roster;
  followers: Set<Follower>;
  leave(this: void, follower: Follower): void;
}

function streamLimit({ contact }: Caller): number {
  return contact.kind === 'anonymous' ? LIMITS.anonymousConnections : LIMITS.streamsPerKey;
}

/** A contact's waits are bounded by its rate. Anonymous ones count as streams. */
function takesPlace(follower: Follower): boolean {
  return follower instanceof EventStream || follower.request.caller.contact.kind === 'anonymous';
}

/** Every open stream and wait, with one timer for all that runs only while there are any. */
export class Followers {
  readonly #clock: Clock;
  /** By the owner's id secret, which outlasts a change of handle. */
  readonly #audiences = new Map<string, Audience>();
  readonly #placesTaken = new Map<string, number>();
  #cancelBeat: (() => void) | null = null;
  #isClosed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Keeps a place while `prepare` runs, so that a message is never stored and then denied its stream. */
  async withPlace<Value>(caller: Caller, prepare: () => Promise<Value>): Promise<Value> {
    if (!this.#hasPlace(caller)) {
      const whose = caller.contact.kind === 'anonymous' ? 'Callers with no key share' : 'One key may have';
      const message = `${whose} ${streamLimit(caller)} open streams. Close one, or use GetTask or a webhook.`;
      throw new Refusal('rate_limited', message);
    }
    this.#count(caller, 1);
    try {
      return await prepare();
    } finally {
      this.#count(caller, -1);
    }
  }

  async stream(
    roster: Roster,
    request: OpenRequest,
    { taskId, historyLength, isSubscription }: Stream,
  ): Promise<void> {
    const stream = this.#join(roster, request, (leave) => new EventStream(request, leave, isSubscription));
    await stream.watch(taskId, historyLength);
    if (this.#isClosed) stream.finish();
  }

  /** Null when the caller went away. */
  async wait(roster: Roster, request: OpenRequest, wait: Wait): Promise<Result | null> {
    const { backend, call, caller, codec } = request;
    if (!this.#isClosed && (caller.contact.kind !== 'anonymous' || this.#hasPlace(caller))) {
      const waiter = this.#join(roster, request, (leave) => new Waiter(request, leave));
      await waiter.watch(wait.taskId, 0);
      const cancel = this.#clock.after(Math.min(wait.waitMs, LIMITS.longestWaitMs), () => waiter.finish());
      const ending = await waiter.ended;
      cancel();
      if (ending === 'gone') return null;
      if (ending !== 'answer') throw ending;
    }
    return wait.answer(await backend.getTask(call, wait.taskId, wait.historyLength), codec);
  }

  /** `rosterOf` runs only if the owner has followers. */
  review(idSecret: string, rosterOf: () => Roster): void {
    const audience = this.#audiences.get(idSecret);
    if (!audience) return;
    audience.roster = rosterOf();
    this.#turnAway(audience);
  }

  close(): void {
    this.#isClosed = true;
    for (const { followers } of this.#audiences.values()) for (const follower of followers) follower.finish();
  }

  #join<Kind extends Follower>(
    roster: Roster,
    { caller }: OpenRequest,
    create: (leave: Audience['leave']) => Kind,
  ): Kind {
    const objection = objectionTo(caller, roster, this.#clock.now());
    if (objection) throw objection;
    const audience = this.#audiences.get(roster.directory.idSecret) ?? this.#openAudience(roster);
    const follower = create(audience.leave);
    audience.roster = roster;
    audience.followers.add(follower);
    if (takesPlace(follower)) this.#count(caller, 1);
    this.#keepBeating();
    return follower;
  }

  #openAudience(roster: Roster): Audience {
    const { idSecret } = roster.directory;
    const followers = new Set<Follower>();
    const leave = (follower: Follower): void => {
      followers.delete(follower);
      if (takesPlace(follower)) this.#count(follower.request.caller, -1);
      if (followers.size === 0) this.#audiences.delete(idSecret);
      this.#keepBeating();
    };
    const audience = { roster, followers, leave };
    this.#audiences.set(idSecret, audience);
    return audience;
  }

  #turnAway({ followers, roster }: Audience): void {
    const now = this.#clock.now();
    for (const follower of followers) {
      const objection = objectionTo(follower.request.caller, roster, now);
      if (objection) follower.refuse(objection);
    }
  }

  #keepBeating(): void {
    if (this.#audiences.size > 0) {
      this.#cancelBeat ??= this.#clock.after(LIMITS.streamHeartbeatMs, () => this.#beat());
      return;
    }
    this.#cancelBeat?.();
    this.#cancelBeat = null;
  }

  #beat(): void {
    this.#cancelBeat = null;
    for (const audience of this.#audiences.values()) {
      this.#turnAway(audience);
      for (const follower of audience.followers) if (follower instanceof EventStream) follower.beat();
    }
    this.#keepBeating();
  }

  #hasPlace(caller: Caller): boolean {
    return (this.#placesTaken.get(caller.budget) ?? 0) < streamLimit(caller);
  }

  #count({ budget }: Caller, change: number): void {
    const taken = (this.#placesTaken.get(budget) ?? 0) + change;
    if (taken === 0) this.#placesTaken.delete(budget);
    else this.#placesTaken.set(budget, taken);
  }
}
