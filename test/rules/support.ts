import { startTestService } from '../support/service.ts';

type Laptop = Awaited<ReturnType<typeof startTestService>>;

/** What tests of rules do to an inbox, and read from it. */
export function helpersFor(ana: Laptop) {
  const task = (id: string) => ana.call('tasks.get', { id });
  return {
    task,
    add: (match: string, actions = {}) => ana.call('rules.add', { match, ...actions }),
    notes: async (id: string) =>
      (await task(id)).entries.filter(({ from }) => from === 'note').map(({ body }) => body),
    async replying(text = 'From 9 to 5.') {
      await ana.call('savedReplies.save', { name: 'Hours', text });
      return { answer: { kind: 'reply', savedReply: 'hours' } };
    },
  };
}

export async function startInbox() {
  const ana = await startTestService();
  return { ana, bo: await ana.contact(), ...helpersFor(ana) };
}
