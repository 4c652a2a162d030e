import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { screen } from '../../src/inbox/screening/screen.ts';

// Only counts leave this test: a message that was seen could no longer measure the rules.
test('error rates on messages that were not used to write the rules', () => {
  const counts: Record<string, { messages: number; flagged: number }> = {};
  const file = readFileSync(new URL('../fixtures/screening/held-out.jsonl', import.meta.url), 'utf8');
  for (const line of file.trim().split('\n')) {
    const { label, text, files = [] } = JSON.parse(line);
    const count = (counts[label] ??= { messages: 0, flagged: 0 });
    count.messages += 1;
    if (screen(text, files).length > 0) count.flagged += 1;
  }
  console.table(counts);

  const { ordinary, ...hostile } = counts;
  expect(ordinary.messages).toBe(320);
  expect(ordinary.flagged / ordinary.messages).toBeLessThanOrEqual(0.01);
  expect(Object.values(hostile).reduce((sum, { flagged }) => sum + flagged, 0)).toBeGreaterThanOrEqual(70);
});
