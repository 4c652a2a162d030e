// A few of the histories that `npm run bench -- simulation` runs by the thousand, and those that once broke a rule.
import { expect, test, vi } from 'vitest';
import { Mailbox } from '../../src/relay/away/mailbox.ts';
import { scratchFolder } from '../support/service.ts';
import { History, runHistory, type Step } from './history.ts';

test.each(Array.from({ length: 10 }, (_, index) => index + 1))(
  'history %i keeps the five rules',
  async (seed) => {
    const { violations, trace, counts } = await runHistory(scratchFolder(), seed);
    expect(violations, trace.join('\n')).toEqual([]);
    expect(counts.acknowledged).toBeGreaterThan(0);
  },
);

async function play(...script: Step[]) {
  const history = new History(scratchFolder());
  const steps = script.flatMap((step): Step[] => (typeof step === 'string' ? step.split(' ') : [step]));
  expect(await history.run(steps), history.trace.join('\n')).toEqual([]);
  return history;
}

test('an expired key stays out when both clocks are set back, and after a restore', async () => {
  const { callers } = await play(
    'rotateWithGrace inStep backUp minutes inStep clockBehind relayClock tryOldKeys quit tryOldKeys',
    'restore tryOldKeys',
  );
  expect(callers.counts).toMatchObject({ acknowledged: 0, refused: 6 });
});

test('a jump ahead ends no key for good', async () => {
  await play('rotateWithGrace clockAhead inStep clockRight inStep', async (history) => {
    const { model, callers, world } = history;
    const caller = model.callers[1];
    const route = { ...history.route(caller), key: caller.keys[0] };
    expect(await world.time.finish(callers.send(route, callers.compose(route)))).toBeDefined();
  });
});

test('a folder that was copied during the five seconds does not send the answer, but a killed inbox does', async () => {
  const copied = await play('send replyUndoably backUp undo inStep resumeCopy seconds get');
  expect([copied.model.undone.size, copied.focus.ending]).toEqual([1, undefined]);
  const killed = await play('send replyUndoably kill start seconds get');
  expect(killed.focus.ending.state).toBe('completed');
});

test('a cancel stands though its key had been rotated offline', async () => {
  const { focus } = await play('send inStep cut rotate moment cancel inStep get');
  expect(focus.ending.state).toBe('canceled');
});

test('a deleted webhook stays deleted when a relay goes back to a backup after a restore', async () => {
  const { model } = await play(
    'backUp send inStep cut moment addWebhook backUpRelay inStep resumeCopy deleteWebhook inStep',
    'rollBackRelay inStep listWebhooks',
  );
  expect(model.webhooks).toMatchObject([{ state: 'deleted' }]);
});

test('a task that was dated by a slow clock does not expire as it is recovered', async () => {
  await play('backUp clockBehind send inStep clockRight inStep resumeCopy seconds', ({ world }) =>
    expect(world.read().tasks).toMatchObject([{ state: 'submitted' }]),
  );
});

test("a copy's own answer does not hide that it lacks a message of a large task", async () => {
  await play(
    'send backUp followUpLarge reply inStep get',
    (history) => {
      const makeHome = () => history.world.newHome(history.copies[0]);
      return history.tryCopy(makeHome, { resumes: true, answersFirst: true });
    },
    'get',
  );
});

test('a cancel that the relay is still storing does not cross the reply', async () => {
  const { focus } = await play('send inStep cut moment reply', async (history) => {
    const { callers, world, task } = history;
    const disk = Promise.withResolvers<void>();
    const spy = vi.spyOn(Mailbox.prototype, 'hold').mockImplementationOnce(async function (...request) {
      await disk.promise;
      spy.mockRestore();
      return this.hold(...request);
    });
    const cancel = callers.cancel(history.route(task.caller, 'relay'), task);
    await world.time.settle();
    world.setLine('up');
    world.service.wake();
    const read = callers.get(history.route(task.caller, 'local'), task);
    await world.time.pass(500);
    disk.resolve();
    await world.time.finish(Promise.all([cancel, read]));
  });
  expect(focus.ending.state).toBe('canceled');
});

test('a webhook that was deleted during a sleep of seconds gets no question', async () => {
  const { model } = await play('sendHooked inStep sleep readAll deleteWebhook start question seconds');
  expect(model.webhooks).toMatchObject([{ state: 'deleted' }]);
});

test('a held deletion reaches the webhook of a task that the owner has deleted', async () => {
  const { model } = await play('sendHooked inStep cut deleteWebhook delete inStep seconds');
  expect(model.webhooks).toMatchObject([{ state: 'deleted' }]);
});
