// One seeded history: its people, its helpers for events, and the loop that plays events and checks the model.
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { seeded } from '../../bench/support/text.ts';
import { IntrayError } from '../../src/shared/errors.ts';
import { MINUTE, SECOND } from '../../src/shared/clock.ts';
import { Callers, type Route } from './callers.ts';
import { EPISODES, EVENTS } from './events.ts';
import { type Address, type Caller, Model, type Task } from './model.ts';
import { type Disk, World } from './world.ts';

const EVENTS_PER_HISTORY = 60;

/** The name of an event, or one that a test has written. */
export type Step = string | ((history: History) => unknown);

export class History {
  readonly trace: string[] = [];
  readonly world: World;
  readonly model: Model;
  readonly callers: Callers;
  readonly random: () => number;
  /** Copies of the inbox, the newest last. */
  readonly copies: Disk[] = [];
  relayBackup: Disk | undefined;
  /** The task that the present episode is about. */
  focus: Task | undefined;
  /** The latest answer that may still be taken back. */
  undoable: { token: string; text: string } | undefined;

  /** With no seed nothing is left to chance: each choice is the first, and no fault crosses a request. */
  constructor(folder: string, seed?: number) {
    // Neighbouring seeds would otherwise begin alike.
    this.random = seed === undefined ? () => 0 : seeded(Math.imul(seed, 0x9e_37_79_b1) ^ (seed << 13));
    this.world = new World(folder);
    this.model = new Model(this.world.time);
    this.callers = new Callers(this.world, this.model, this.note);
  }

  note = (line: string) => void this.trace.push(`    ${line}`);
  chance = (share: number) => this.random() >= 1 - share;
  pick = <Item>(items: readonly Item[]): Item | undefined => items[Math.floor(this.random() * items.length)];

  get task() {
    const tasks = [...this.model.tasks.values()];
    const open = tasks.filter(({ ending }) => !ending);
    return this.focus ?? this.pick(open.length > 0 && this.chance(0.7) ? open : tasks);
  }

  /** A caller keeps to its old key until the relay knows the new one. */
  route(caller: Caller, address?: Address): Route {
    const isLocal = this.world.laptop === 'on' && (address ? address === 'local' : this.chance(0.15));
    const usable = caller.keys.find((key) => !key.shutOut?.isConfirmed && key.expiresAt === undefined);
    return { caller, address: isLocal ? 'local' : 'relay', key: (!isLocal && usable) || caller.keys.at(-1) };
  }

  /** An owner's call, which gives undefined if the laptop is not on or refuses. */
  async owner(name: string, input: object) {
    if (this.world.laptop !== 'on') return undefined;
    const result = await this.world.call(name, input).catch((error: unknown) => {
      if (!(error instanceof IntrayError) || error.code === 'internal') throw error;
    });
    this.note(`${name} ${JSON.stringify(input)}${result === undefined ? ' is refused' : ''}`);
    return result;
  }

  async addContact(agent: string, screened = false) {
    const name = this.callers.unique(agent);
    const made = await this.owner('keys.create', {
      name,
      agent,
      screened,
      sendsPerMinute: 0,
      readsPerMinute: 0,
    });
    if (made)
      this.model.callers.push({
        name,
        agent,
        contactId: made.contactId,
        keys: [{ id: made.id, secret: made.key }],
      });
  }

  /** Waits until the laptop is in step with the relay, or is behind. True for the first. */
  async connect() {
    const { world } = this;
    for (const end = world.time.now + 5 * MINUTE; world.time.now < end;) {
      await world.time.pass(100);
      const { state, backlog, unpublished, behind } = await world.status();
      if (behind) return false;
      // A connection that only looks open is found out by a ping.
      if (state === 'connected' && !backlog && unpublished === 0) {
        world.service.wake();
        await world.time.pass(100);
        const again = await world.status();
        if (again.state === 'connected' && !again.backlog && again.unpublished === 0) return true;
      } else if (state !== 'connected') world.service.wake();
      else await world.time.pass(SECOND);
    }
    throw new Error(`The laptop does not get in step: ${JSON.stringify(await world.status())}`);
  }

  async switchOn() {
    const { world } = this;
    if (world.laptop === 'off') await world.start();
    else if (world.laptop === 'asleep') world.wake(this.chance(0.7));
  }

  async getInStep() {
    const { world, model } = this;
    world.setLine('up');
    await this.switchOn();
    if (!(await this.connect())) {
      // A relay that went back to a backup may hold the token of another copy.
      model.require(model.isRelayStale, 1, 'the real inbox is told that it is behind');
      await this.owner('relay.resume', {});
      await this.connect();
    }
    model.inStep(world.read().tasks);
  }

  /** Stops the real inbox and starts another copy, which takes the address if it is up to date or is resumed. */
  async tryCopy(makeHome: () => string, { resumes, replaces = false, answersFirst = false }) {
    const { world, model, callers } = this;
    if (world.laptop !== 'off')
      await EVENTS[this.chance(0.7) && world.laptop === 'on' ? 'quit' : 'kill'](this);
    callers.hangUp();
    world.setLine('up');
    await world.time.settle();
    const real = world.home;
    model.observe(world.read().tasks);
    const atRelay = new Map<Task, unknown>();
    for (const task of model.tasks.values())
      atRelay.set(task, await world.time.finish(callers.get(this.route(task.caller), task, false)));
    const home = makeHome();
    const copy = world.read(home).tasks;

    // The copy may collect mail as soon as it starts, so what it does is judged once it is known to be the real one.
    const judge = callers.holdBack();
    await world.start(home);
    const isUpToDate = await this.connect();
    this.note(isUpToDate ? 'the copy is up to date' : 'the copy is behind');
    if (!isUpToDate && !resumes) {
      await world.quit();
      world.home = real;
      return judge();
    }
    const texts = JSON.stringify(copy);
    for (const { text, isConfirmed, fate, storedIn } of isUpToDate ? model.messages : [])
      model.require(
        !isConfirmed || fate || model.tasks.get(storedIn)?.wasDeleted || texts.includes(text),
        1,
        `a copy without ${text} passes for up to date`,
      );
    model.moveTo(copy, atRelay, replaces);
    judge();
    if (!isUpToDate) {
      // The owner answers in the copy a task that the caller has seen end.
      const ended = this.pick([...model.tasks.values()].filter((task) => task.ending && atRelay.get(task)));
      if (ended && (answersFirst || this.chance(0.3)))
        await this.owner('tasks.answer', { id: ended.id, kind: 'reply', text: callers.unique('answer') });
      await this.owner('relay.resume', {});
    }
    await this.owner('settings.endRestorePauses', {});
    const { keyIds } = world.read();
    // Newer keys are in neither the backup nor the relay.
    for (const caller of model.callers) {
      if (caller.keys.every(({ id }) => keyIds.has(id))) continue;
      caller.isBanned = true;
      for (const key of caller.keys) if (!keyIds.has(key.id)) key.shutOut = undefined;
    }
    this.undoable = undefined;
    await this.getInStep();
    for (const task of model.tasks.values()) task.isRecovered = false;
    // The inbox that was displaced may take its address back later.
    this.copies.unshift(world.inboxDisk(real));
  }

  async #begin() {
    const { world, model } = this;
    await world.open(this.callers.serve);
    await world.call('webhooks.allow', { host: world.outsideHost });
    await world.call('agents.set', { agent: 'main', policy: 'open' });
    await world.call('contacts.set', { id: '@a2a_anonymous', sendsPerMinute: 0, readsPerMinute: 0 });
    await world.call('agents.create', { slug: 'desk' });
    const program = { kind: 'chat', url: `http://${world.outsideHost}/model`, model: 'mock' };
    await world.call('responders.set', { agent: 'desk', program, send: true, runsPerHour: 0 });
    model.callers.push({ name: 'anonymous', agent: 'main', keys: [] });
    for (const agent of ['main', 'main', 'desk']) await this.addContact(agent);
    await this.addContact('main', true);
    await this.getInStep();
  }

  /** Returns whether the rules still hold. */
  async #play(step: Step) {
    const { world, model } = this;
    this.trace.push(
      `${typeof step === 'string' ? step : 'a step'} (laptop ${world.laptop}, line ${world.line})`,
    );
    await (typeof step === 'string' ? EVENTS[step] : step)(this);
    // Often the next event comes before this one's work in the background is done.
    if (this.chance(0.6)) await world.time.pass(this.pick([0, 100, 100, 300]));
    model.observe(world.read().tasks);
    return model.violations.length === 0;
  }

  #script() {
    const names = Object.keys(EVENTS);
    const script: string[] = [];
    while (script.length < EVENTS_PER_HISTORY) {
      if (this.chance(0.6)) {
        script.push(this.pick(names));
        continue;
      }
      script.push('forget');
      for (const step of this.pick(EPISODES).split(' ')) {
        if (this.chance(0.95)) script.push(this.pick(step.split('|')));
        if (this.chance(0.08)) script.push(this.pick(names));
      }
      script.push('forget');
    }
    return [...script, 'inStep', 'readAll', 'quit', 'readAll'];
  }

  /** Plays these steps, or else a script made by chance. Returns the violations. */
  async run(steps: Step[] = this.#script()) {
    try {
      await this.#begin();
      for (const step of steps) if (!(await this.#play(step))) break;
    } catch (error) {
      this.model.violations.push(`The history broke off: ${(error as Error).stack}`);
    }
    const violations = [...new Set(this.model.violations), ...this.world.errors];
    this.callers.hangUp();
    await this.world.close();
    return violations;
  }
}

/** The seed fixes the events and the back-off's jitter. Ids, and the order of sockets within one turn, are left to chance. */
export async function runHistory(parent: string, seed: number) {
  const folder = mkdtempSync(join(parent, 'history-'));
  const history = new History(folder, seed);
  const { random } = Math;
  Math.random = seeded(seed);
  try {
    const violations = await history.run();
    const { trace, model, callers } = history;
    const endings = [...model.tasks.values()].filter(({ ending }) => ending).length;
    return { violations, trace, counts: { ...callers.counts, endings } };
  } finally {
    Math.random = random;
    rmSync(folder, { recursive: true, force: true });
  }
}
