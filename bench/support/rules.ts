import { keyFor, startIntray } from './servers.ts';
import { wordAt } from './text.ts';

/**
 * `intray serve` with 100 rules on words, phrases, senders and states. Each sets a label and a priority.
 * Their words are so common that about one task in ten matches or, with `isRare`, one in 200.
 */
export async function startWithRules({ isRare = false } = {}) {
  const server = await startIntray();
  for (let index = 0; index < 20; index++) {
    const word = (offset: number) => wordAt((isRare ? 30_000 : 3000) + 50 * index + 7 * offset);
    await keyFor(server.call, `sender ${index}`);
    for (const match of [
      word(0),
      `from:bo ${word(1)}`,
      `"${wordAt(40 + index)} ${word(2)}"`,
      `from:"sender ${index}"`,
      `has:file is:unread ${word(3)}`,
    ])
      await server.call('rules.add', {
        match,
        labels: [`label ${index}`],
        priority: index % 2 ? 'high' : 'low',
      });
  }
  return server;
}
