// Everything that can happen in a history. An event that is not possible at the moment does nothing.
import { DAY, HOUR, MINUTE, SECOND } from '../../src/shared/clock.ts';
import type { Route } from './callers.ts';
import type { History } from './history.ts';
import type { Address, Caller, Key, Task } from './model.ts';

type Event = (history: History) => unknown;

/** A caller's request. Sometimes a fault or the owner's reply falls in the middle of it. */
async function ask<Result>(history: History, request: Promise<Result>, mayCross = history.chance(0.15)) {
  const { time } = history.world;
  if (mayCross) {
    for (let turns = history.random() * 12; turns >= 1; turns--) await time.turn();
    const name = history.pick(['cut', 'stall', 'kill', 'killRelay', 'reply', 'reply', 'mend']);
    history.note(`meanwhile: ${name}`);
    await EVENTS[name](history);
  }
  return time.finish(request);
}

const onTask =
  (work: (history: History, route: Route, task: Task) => Promise<unknown>, address?: Address): Event =>
  (history) => {
    const { task } = history;
    return task && ask(history, work(history, history.route(task.caller, address), task));
  };

function newTask(suits: (caller: Caller) => unknown, options = {}): Event {
  return async (history) => {
    const { model, callers } = history;
    const caller = history.pick(model.callers.filter((each) => !each.isBanned && suits(each)));
    if (!caller) return;
    const route = history.route(caller);
    const message = callers.compose(
      route,
      undefined,
      !('byInvoke' in options) && history.chance(0.2) ? 'small' : undefined,
    );
    history.focus = await ask(history, callers.send(route, message, options));
  };
}

const isAnsweredByOwner = ({ agent, contactId }: Caller) => agent === 'main' && contactId;

const followUp = (file?: 'large') =>
  onTask(({ callers }, route, task) => callers.send(route, callers.compose(route, task, file)), 'relay');

function answer(kind: string, undoable = false): Event {
  return async (history) => {
    const { task, callers } = history;
    if (!task) return;
    const text = callers.unique('answer');
    const files = history.chance(0.2) ? [{ name: 'a.txt', base64: 'aGk=' }] : [];
    task.isRecovered = false;
    const result = await history.owner('tasks.answer', { id: task.id, kind, text, files, undoable });
    if (result?.undo) history.undoable = { token: result.undo, text };
  };
}

const triage =
  (name: string, more = (_history: History) => ({})): Event =>
  (history) =>
    history.task && history.owner(name, { ids: [history.task.id], ...more(history) });

function onContact(work: (history: History, caller: Caller, key: Key) => Promise<unknown>): Event {
  return (history) => {
    const contacts = history.model.callers.filter(({ contactId, isBanned }) => contactId && !isBanned);
    const caller = contacts.find((each) => each === history.focus?.caller) ?? history.pick(contacts);
    return caller && work(history, caller, caller.keys.at(-1));
  };
}

const rotate = (graceSeconds: number) =>
  onContact(async (history, caller, key) => {
    const made = await history.owner('keys.rotate', { id: key.id, graceSeconds });
    if (!made) return;
    caller.keys.push({ id: made.id, secret: made.key });
    if (graceSeconds === 0) key.shutOut = { how: 'rotated' };
    else key.expiresAt = history.world.time.laptop.now() + graceSeconds * SECOND;
  });

function jump(machine: 'laptop' | 'relay', steps: number[]): Event {
  return (history) => {
    const skewMs = history.pick(steps);
    history.world.time[machine].skewMs = skewMs;
    history.model.hasHadWrongClock ||= skewMs !== 0;
    history.note(`the ${machine}'s clock is now ${skewMs / HOUR} hours off`);
  };
}

const days =
  (counts: number[]): Event =>
  async (history) => {
    const { time } = history.world;
    const count = history.pick(counts);
    history.note(`${count} days pass`);
    await time.settle();
    time.leap(count * DAY);
    await time.pass(SECOND);
  };

function startCopy(kind: 'restore' | 'copy', resumes: boolean): Event {
  return (history) => {
    const { world, copies } = history;
    const disk = history.chance(0.7) ? copies.at(-1) : history.pick(copies);
    const replaces = kind === 'restore' && resumes && history.chance(0.3);
    const makeHome = () => (kind === 'restore' ? world.restore(disk, replaces) : world.newHome(disk));
    return disk && history.tryCopy(makeHome, { resumes, replaces });
  };
}

const CALLERS: Record<string, Event> = {
  send: newTask(isAnsweredByOwner),
  sendHooked: newTask(isAnsweredByOwner, { withWebhook: true }),
  sendToResponder: newTask(({ agent }) => agent === 'desk'),
  sendAnonymously: newTask(({ contactId }) => !contactId),
  invoke: (history) =>
    history.world.laptop === 'off' && newTask(isAnsweredByOwner, { byInvoke: true })(history),
  followUp: followUp(),
  followUpLarge: (history) => history.task?.caller.contactId && followUp('large')(history),
  followUpLocally: onTask(
    ({ callers }, route, task) => callers.send(route, callers.compose(route, task)),
    'local',
  ),
  retry(history) {
    const { model, callers } = history;
    // An anonymous caller's first message cannot be told from another's, so it has no safe retry.
    const repeatable = model.messages.filter(
      (message) =>
        message.outcome !== 'refused' &&
        !message.fate &&
        (message.caller.contactId || (message.task && model.messagesOf(message.task)[0] !== message)),
    );
    const message = history.chance(0.7) ? repeatable.at(-1) : history.pick(repeatable);
    return message && ask(history, callers.send(history.route(message.caller, message.address), message));
  },
  get: onTask(({ callers }, route, task) => callers.get(route, task), 'relay'),
  getLocally: onTask(({ callers }, route, task) => callers.get(route, task), 'local'),
  list: onTask(({ callers }, route) => callers.list(route)),
  upload: onTask(({ callers }, route) => callers.upload(route)),
  cancel: onTask(({ callers }, route, task) => callers.cancel(route, task)),
  subscribe: onTask(({ callers }, route, task) => callers.subscribe(route, task), 'relay'),
  addWebhook: onTask(({ callers }, route, task) => callers.addWebhook(route, task), 'relay'),
  listWebhooks: onTask(({ callers }, route, task) => callers.listWebhooks(route, task)),
  async deleteWebhook(history) {
    const webhook = history.model.webhooks.findLast(({ state }) => state === 'added');
    if (!webhook) return;
    // A delivery that is on its way cannot be called back.
    await history.world.time.settle();
    await ask(
      history,
      history.callers.deleteWebhook(history.route(webhook.task.caller, 'relay'), webhook),
      false,
    );
  },
  async tryOldKeys(history) {
    const { model, callers } = history;
    for (const caller of model.callers)
      for (const key of caller.keys.filter(({ shutOut }) => shutOut))
        for (const address of ['relay', 'local'] as const) {
          const route = { ...history.route(caller, address), key };
          await ask(history, callers.send(route, callers.compose(route)), false);
        }
  },
  /** While the two are connected, the laptop's clock alone shuts a key out. */
  async tryExpiredKeys(history) {
    const { model, callers, world } = history;
    await history.getInStep();
    for (const caller of model.callers)
      for (const key of caller.keys.filter(({ expiresAt }) => expiresAt < world.time.laptop.now())) {
        const route = { caller, key, address: 'relay' } as const;
        const task = await ask(history, callers.send(route, callers.compose(route)), false);
        model.require(!task, 5, `${key.id} has expired by the laptop's clock, and got in`);
      }
  },
  async readAll(history) {
    for (const task of history.model.tasks.values()) {
      const route = history.route(task.caller, 'relay');
      await ask(history, history.callers.get(route, task), false);
      if (history.model.webhooks.some((webhook) => webhook.task === task))
        await ask(history, history.callers.listWebhooks(route, task), false);
    }
    await EVENTS.tryOldKeys(history);
  },
  forget: (history) => (history.focus = undefined),
};

const OWNER: Record<string, Event> = {
  reply: answer('reply'),
  question: answer('ask'),
  update: answer('update'),
  decline: answer('decline'),
  replyUndoably: answer('reply', true),
  async undo(history) {
    const { undoable, model } = history;
    const undone = undoable && (await history.owner('undo.apply', { token: undoable.token }));
    if (undone?.ids.length > 0) model.undone.add(undoable.text);
  },
  approve: triage('requests.approve'),
  quarantine: triage('requests.quarantine'),
  snooze: triage('tasks.snooze', ({ world }) => ({ until: world.time.laptop.now() + HOUR })),
  async delete(history) {
    const { task, model, world } = history;
    if (!task || world.laptop !== 'on') return;
    await world.time.settle();
    model.observe(world.read().tasks);
    task.isRecovered = false;
    const result = await history.owner('tasks.delete', { ids: [task.id] });
    if (result?.count > 0) Object.assign(task, { deletion: {}, wasDeleted: true });
  },
  addContact: (history) => history.addContact(history.pick(['main', 'desk'])),
  rotate: rotate(0),
  rotateWithGrace: rotate(60),
  revoke: onContact(async (history, caller) => {
    for (const key of caller.keys) {
      if (!(await history.owner('keys.revoke', { id: key.id }))) return;
      key.shutOut ??= { how: 'revoked' };
      caller.isBanned = true;
    }
  }),
  block: onContact(async (history, caller) => {
    if (!(await history.owner('contacts.set', { id: caller.contactId, trust: 'blocked' }))) return;
    for (const key of caller.keys) key.shutOut ??= { how: 'blocked' };
    caller.isBanned = true;
  }),
};

const MACHINES: Record<string, Event> = {
  start: (history) => history.switchOn(),
  inStep: (history) => history.getInStep(),
  quit: ({ world }) => world.laptop === 'on' && world.quit(),
  kill({ world, callers }) {
    if (world.laptop === 'off') return undefined;
    callers.hangUp();
    return world.kill();
  },
  sleep: ({ world }) => world.laptop === 'on' && world.sleep(),
  async suspend({ world }) {
    if (world.laptop !== 'on') return;
    await world.time.finish(world.service.suspend());
    await world.sleep();
  },
  cut: ({ world }) => world.setLine('cut'),
  stall: ({ world }) => world.line === 'up' && world.setLine('stalled'),
  mend({ world }) {
    world.setLine('up');
    if (world.laptop === 'on') world.service.wake();
  },
  killRelay({ world, callers }) {
    callers.hangUp();
    return world.restartRelay();
  },
  backUpRelay: (history) => (history.relayBackup = history.world.relayDisk()),
  async rollBackRelay({ world, model, callers, relayBackup }) {
    if (!relayBackup) return;
    await world.time.settle();
    callers.hangUp();
    model.loseRelayDisk(world.read().tasks);
    await world.restartRelay(relayBackup);
  },
  backUp: ({ world, copies }) => copies.push(world.inboxDisk()),
  restore: startCopy('restore', true),
  tryRestore: startCopy('restore', false),
  resumeCopy: startCopy('copy', true),
  tryCopy: startCopy('copy', false),
};

const TIME: Record<string, Event> = {
  moment: ({ world }) => world.time.pass(100),
  seconds: ({ world }) => world.time.pass(20 * SECOND),
  async minutes({ world }) {
    world.time.leap(2 * MINUTE);
    await world.time.pass(SECOND);
  },
  day: days([1.1, 2]),
  weeks: days([29]),
  clockAhead: jump('laptop', [60 * DAY, HOUR, 365 * DAY]),
  clockBehind: jump('laptop', [-60 * DAY, -HOUR]),
  clockRight: jump('laptop', [0]),
  relayClock: jump('relay', [-HOUR, -HOUR, 0, HOUR]),
};

export const EVENTS = { ...CALLERS, ...OWNER, ...MACHINES, ...TIME };

const AWAY = 'quit|kill|cut|sleep|suspend';
const BACK = 'restore|resumeCopy';

/** Runs of events about one task, which chance alone would seldom put together. `a|b` is either. */
export const EPISODES = [
  `inStep ${AWAY} sendToResponder followUpLarge|followUp|get cancel|followUp start mend moment get`,
  `inStep sendHooked|send inStep cut cancel reply|decline|delete seconds|get mend inStep get`,
  `inStep sendHooked|send inStep stall|get reply getLocally|moment cut|kill cancel inStep get`,
  `inStep sendHooked inStep ${AWAY} deleteWebhook start reply|question inStep listWebhooks`,
  `inStep send question inStep cut weeks followUp day inStep get`,
  `inStep send inStep quit|sleep|get clockAhead start moment inStep clockRight get`,
  `inStep clockBehind send inStep clockRight inStep get`,
  `inStep cut send cancel|followUp rotate moment cancel|get inStep get tryOldKeys`,
  `inStep rotateWithGrace inStep relayClock|clockBehind|get minutes inStep clockBehind|quit relayClock tryOldKeys clockRight`,
  `inStep rotateWithGrace relayClock minutes tryExpiredKeys`,
  `inStep backUp send followUp inStep quit send tryCopy|tryRestore inStep get`,
  `inStep sendHooked|sendToResponder|send backUp followUp|followUpLarge|question reply inStep get ${BACK} get`,
  `inStep backUp sendToResponder|send inStep ${BACK} get`,
  `inStep send backUp reply get delete inStep ${BACK} get`,
  `inStep send backUp rotateWithGrace|block|revoke minutes inStep ${BACK} tryOldKeys`,
  `inStep send replyUndoably backUp undo reply|moment inStep ${BACK} seconds get`,
  `inStep send inStep backUpRelay reply inStep get rollBackRelay inStep quit get`,
  `inStep send inStep cut addWebhook backUpRelay inStep deleteWebhook inStep rollBackRelay inStep listWebhooks`,
  `inStep sendAnonymously|send sleep|stall followUp start mend moment retry inStep get`,
  `inStep send followUpLarge reply|inStep inStep quit followUp get`,
  `inStep send subscribe ${AWAY} seconds start mend reply seconds`,
];
