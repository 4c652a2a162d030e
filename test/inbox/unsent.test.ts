import { expect, test } from 'vitest';
import { startTestService } from '../support/service.ts';

test('no save overwrites another screen, or an answer that came back and has not been shown', async () => {
  const { call, contact, clock } = await startTestService();
  const { id } = await (await contact()).send('Hello');
  clock.freeze();
  await call('composer.save', { id, screen: 'phone', kind: 'ask', text: 'On the phone' });
  const { undo } = await call('tasks.answer', { id, kind: 'reply', text: 'Yes', data: 1, undoable: true });
  await call('undo.apply', { token: undo });

  const merged = await call('composer.save', { id, kind: 'reply', text: 'Typed since' });
  expect(merged).toMatchObject({ text: 'Yes\n\nTyped since', data: '1' });
  expect(await call('composer.save', { ...merged, id, text: 'No' })).toMatchObject({ text: 'No' });
  expect(await call('composer.list', { screen: 'phone' })).toMatchObject({
    [id]: { kind: 'ask', text: 'On the phone' },
  });
});
