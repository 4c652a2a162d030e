// An owner types, double-clicks and presses keys while callers send, cancel and follow up.
// The rule: callers receive exactly what the owner meant. INTRAY_TEST_SEED gives another run.
import { expect, test } from 'vitest';
import { createClient } from '../../src/cli/client.ts';
import { openWindow, shows } from '../window/owner.ts';

const SEED = Number(process.env.INTRAY_TEST_SEED ?? 7);
const ROUNDS = 20;
/** Each is full of letters that are commands outside a field. */
const WORDS = ['Ok,', 'indeed', 'jade', 'a deed', 'Sure', 'added!', '#3', 'size', 'keep', 'Edd'];
const ARCHIVED = 'This task was declined: the owner archived it without a reply.';
const DECLINED = 'This task was declined, and will get no reply.';

/** A Lehmer generator. */
function chooser(seed: number) {
  let state = seed;
  return <Item>(items: readonly Item[]): Item => {
    state = (state * 48_271) % 2_147_483_647;
    return items[Math.floor(state / 97) % items.length];
  };
}

test(`callers receive exactly what the owner meant (seed ${SEED})`, { timeout: 240_000 }, async () => {
  const pick = chooser(SEED);
  const ana = await openWindow();
  await ana.resize(1200, 1500);
  await ana.call('settings.set', { handleChosen: true });
  const callers = [await ana.contact('bo'), await ana.contact('cy')];
  const assistant = createClient(ana.home, { kind: 'agent', name: 'assistant', session: 'one' });
  const tasks = [];
  const story: string[] = [];
  const words = () => `${pick(WORDS)} ${pick(WORDS)} `;

  /** Every task has a draft, so that a slip always has something to send. */
  async function arrive() {
    const [caller, name] = [pick(callers), `Task ${tasks.length}.`];
    const { id } = await caller.send(name);
    await assistant.call('drafts.save', { id, text: `Draft for ${name}` });
    tasks.push({ id, name, caller, isFresh: true, meant: { state: 'SUBMITTED', said: [] } });
  }

  /** False if the task had finished first, as it may on a slow machine. */
  const tried = (request: Promise<unknown>) =>
    request.then(
      () => true,
      (error) => (expect([-32_002, -32_004]).toContain(error.code), false),
    );
  const EVENTS = {
    nothing: async () => {},
    arrival: arrive,
    async cancel(task) {
      if (await tried(task.caller.result('CancelTask', { id: task.id })))
        task.meant = { state: 'CANCELED', said: [] };
    },
    async followUp(task) {
      if (await tried(task.caller.send('Stop, make it Friday', { taskId: task.id })))
        task.meant = { state: 'SUBMITTED', said: [] };
    },
  };

  async function happen(task) {
    const event = pick(Object.keys(EVENTS));
    story.push(event);
    await EVENTS[event](task);
    return event;
  }

  /** Types a sentence, halfway through which something happens. Returns null if the task is over. */
  async function write(task) {
    const [start, end] = [words(), `${words()}done`];
    await ana.press('r');
    await ana.type(start);
    const event = await happen(task);
    if (event === 'cancel') await shows(ana.pane, 'Canceled');
    if (event === 'followUp') await shows(ana.thread, 'make it Friday');
    await ana.type(end);
    expect(await ana.message.inputValue()).toBe(start + end);
    return event === 'cancel' ? null : start + end;
  }

  const twice = (name: string | RegExp) => ana.button(name).dblclick({ delay: pick([0, 40, 90]) });
  const reply = (send: () => Promise<void>) => async (task) => {
    const text = await write(task);
    if (text === null) return null;
    await send();
    return { state: 'COMPLETED', said: [text] };
  };
  /** Each returns what the owner meant the caller to get, or null for nothing. */
  const ACTIONS = {
    replyByKeyTwice: reply(() => ana.press('ControlOrMeta+Enter ControlOrMeta+Enter')),
    replyByDoubleClick: reply(() => twice(/^Send reply/)),
    leaveHalfWritten: (task) => write(task).then(() => null),
    declineByKey: () => ana.press('d').then(() => ({ state: 'REJECTED', said: [DECLINED] })),
    archiveByDoubleClick: () => twice('Archive').then(() => ({ state: 'REJECTED', said: [ARCHIVED] })),
    draftByDoubleClick: (task) =>
      twice(/^Send draft/).then(() => ({ state: 'COMPLETED', said: [`Draft for ${task.name}`] })),
  };

  for (let count = 0; count < 5; count++) await arrive();
  for (let round = 0; round < ROUNDS; round++) {
    await arrive();
    const task = pick(tasks.filter(({ isFresh }) => isFresh).slice(-5));
    task.isFresh = false;
    await ana.page.locator(`#row-${task.id}`).click();
    await shows(ana.thread, `Draft for ${task.name}`);

    const action = pick(Object.keys(ACTIONS));
    story.push(`\n${task.name} ${action}`);
    const meant = await ACTIONS[action](task);
    if (!meant) continue;
    task.meant = meant;
    await expect
      .poll(() => ana.call('tasks.get', { id: task.id }), { message: story.join(' ') })
      .toSatisfy(({ sending, state }) => sending || state !== 'submitted');
    if ((await happen(task)) !== 'nothing' || pick([true, false])) continue;
    story.push('undo');
    await ana.press('z');
    await shows(ana.toast, /Undone|too late/);
    if ((await ana.toast.innerText()).includes('Undone')) task.meant = { state: 'SUBMITTED', said: [] };
  }

  await expect
    .poll(async () => (await ana.call('tasks.list', { limit: 100 })).items.some(({ sending }) => sending))
    .toBe(false);
  for (const { id, name, caller, meant } of tasks) {
    const { status, history } = await caller.get(id);
    const said = history.filter(({ role }) => role === 'ROLE_AGENT').map(({ parts }) => parts[0].text);
    expect({ name, state: status.state.replace('TASK_STATE_', ''), said }, story.join(' ')).toEqual({
      name,
      ...meant,
    });
  }
  expect(new Set(tasks.map(({ meant }) => meant.state)).size).toBe(4);
});
