import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { SECOND, systemClock } from '../../src/shared/clock.ts';
import { type Announcement, createAnnouncer } from '../../src/main/announcer.ts';
import { formatCount } from '../../src/shared/limits.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function startAnnouncer() {
  const shown: Announcement[] = [];
  const announce = createAnnouncer(systemClock, (announcement) => shown.push(announcement));
  const arrive = (id: string, count = 1, preview = 'Hello', priority = 'normal') =>
    announce({ count, latest: { id, subject: '', preview, priority, contact: { name: 'Bo' } } });
  return { shown, arrive };
}

test('a burst makes one summary, which opens its newest task', () => {
  const { shown, arrive } = startAnnouncer();
  arrive('first', 40);
  vi.advanceTimersByTime(SECOND);
  arrive('last', 2);
  vi.advanceTimersByTime(10 * SECOND);
  expect(shown).toEqual([{ title: '42 new messages', body: 'Latest from Bo: Hello', taskId: 'last' }]);
});

test('a task of high priority is named before later ones', () => {
  const { shown, arrive } = startAnnouncer();
  arrive('urgent', 1, 'Outage', 'high');
  arrive('last', 2);
  vi.advanceTimersByTime(10 * SECOND);
  expect(shown).toEqual([
    { title: '3 new messages', body: 'High priority from Bo: Outage', taskId: 'urgent' },
  ]);
});

test('a burst that never ends is announced once a minute', () => {
  const { shown, arrive } = startAnnouncer();
  for (let second = 0; second < 130; second++) {
    arrive('any');
    vi.advanceTimersByTime(SECOND);
  }
  expect(shown.map(({ title }) => title)).toEqual(['60 new messages', '60 new messages']);
});

test("a sender's text becomes one short line in its true order", () => {
  const { shown, arrive } = startAnnouncer();
  arrive('one', 1, `Pay\n\u202Eme ${'😀'.repeat(500)}`);
  vi.advanceTimersByTime(10 * SECOND);
  expect(shown).toEqual([{ title: 'Bo', body: `Pay me ${'😀'.repeat(153)}…`, taskId: 'one' }]);
});

test.each([0, 999, 1000, 65_536, 1_234_567])('the count %i is grouped as English groups it', (count) => {
  expect(formatCount(count)).toBe(count.toLocaleString('en'));
});
