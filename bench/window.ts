// The window at 100 and at 100,000 tasks, with a long thread, and while the endpoint is under load.
import type { Page } from 'playwright-core';
import { launchApp, type RunningApp } from '../test/support/electron.ts';
import { fillInbox } from './support/fill.ts';
import { count, isQuick, median, ms, percentile, perSecond, printTable, times } from './support/figures.ts';
import { applyLoad } from './support/load.ts';
import { keyFor, sendText } from './support/servers.ts';
import { prose, seeded } from './support/text.ts';

const SIZES = [100, isQuick ? 5000 : 100_000];
const RUNS = isQuick ? 8 : 30;
const THREAD_MESSAGES = 1000;
const LOAD_SECONDS = isQuick ? 3 : 8;
const CURRENT_ROW = '#list [aria-selected=true]';

/** From a key going down to the end of the first frame in which what `selector` finds is new. */
async function keyToFrame(page: Page, key: string, selector: string): Promise<number> {
  await page.evaluate((wanted) => {
    const look = () =>
      [...document.querySelectorAll(wanted)].map((element) => element.id + element.textContent).join();
    const before = look();
    globalThis['drawn'] = new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error(`Nothing new was drawn at ${wanted}`)), 30_000);
      function onKey({ timeStamp }: Event) {
        const frame = () => {
          if (look() === before || look() === '') requestAnimationFrame(frame);
          else setTimeout(() => resolve(performance.now() - timeStamp));
        };
        requestAnimationFrame(frame);
      }
      addEventListener('keydown', onKey, { capture: true, once: true });
    });
  }, selector);
  await page.keyboard.press(key);
  return page.evaluate(() => globalThis['drawn']);
}

async function sample(work: (run: number) => Promise<number>): Promise<number> {
  const taken: number[] = [];
  for (let run = 0; run < RUNS + 4; run++) taken.push(await work(run));
  return median(taken.slice(4));
}

async function timeKeys({ page, call }: RunningApp): Promise<Record<string, number>> {
  const move = await sample(() => keyToFrame(page, 'j', CURRENT_ROW));
  // Going up from a jump, so that no thread has been fetched ahead.
  await page.keyboard.press('End');
  const open = await sample(() => keyToFrame(page, 'k', '#thread article'));
  const folder = await sample(async (run) => {
    await page.keyboard.press('g');
    return keyToFrame(page, run % 2 ? 'i' : 'e', CURRENT_ROW);
  });
  const { items } = await call('tasks.list', { folder: 'all' });
  const words = [...new Set(items.flatMap(({ preview }) => preview.match(/(?<= )[a-z]{4,}(?= )/g) ?? []))];
  await page.keyboard.press('/');
  const search = await sample(async (run) => {
    const word = words[run % words.length];
    await page.getByRole('searchbox').fill('');
    await page.getByText('Search every task').waitFor();
    // From a slip that matches nothing, so that one key brings the results.
    await page.getByRole('searchbox').fill(`${word}qq`);
    await page.getByText('Nothing matches').waitFor();
    await page.keyboard.press('Shift+ArrowLeft');
    await page.keyboard.press('Shift+ArrowLeft');
    return keyToFrame(page, 'Backspace', '#list [role=option]');
  });
  await page.keyboard.press('Escape');
  return { 'Move the selection': move, 'Open a task': open, 'Change folder': folder, Search: search };
}

async function scrollLongThread({ page, call }: RunningApp): Promise<void> {
  const caller = await keyFor(call, 'long-winded');
  const random = seeded(2);
  const { id } = await sendText(caller, 'A long thread');
  for (let sent = 1; sent < THREAD_MESSAGES; sent++)
    await sendText(
      caller,
      `**Part ${sent}.** ${prose(random, 100 + 500 * random())}\n\n- ${prose(random, 40)}`,
      { taskId: id },
    );
  await page.getByRole('option', { name: /Part 999/ }).waitFor();
  const open = await keyToFrame(page, 'Home', '#thread article');

  const frames = await page.locator('#thread').evaluate(async (thread) => {
    const stamps: number[] = [];
    while (stamps.length < 300) {
      thread.scrollTop -= 60;
      stamps.push(await new Promise(requestAnimationFrame));
    }
    return stamps.slice(1).map((stamp, index) => stamp - stamps[index]);
  });
  printTable(
    `A thread of ${count(THREAD_MESSAGES)} messages, scrolled at 60 pixels a frame`,
    ['Open', 'Median frame', '95th percentile', 'Longest'],
    [[open, median(frames), percentile(frames, 0.95), Math.max(...frames)].map(ms)],
  );
}

async function workUnderLoad({ page, call }: RunningApp): Promise<void> {
  const { address } = await call('agents.set', { agent: 'main', policy: 'open' });
  await call('contacts.set', { id: '@a2a_anonymous', sendsPerMinute: 0 });
  const loads = {
    'A contact’s tasks, at full rate': async () =>
      applyLoad(await keyFor(call, 'bo'), { seconds: LOAD_SECONDS }),
    'An anonymous flood, watched in Requests': () =>
      applyLoad({ address }, { seconds: LOAD_SECONDS, refusalsExpected: true }),
  };
  const rows: string[][] = [];
  for (const [name, start] of Object.entries(loads)) {
    const state = { running: true };
    const load = start().finally(() => (state.running = false));
    for (const key of ['g', 'e', 'g', name.includes('Requests') ? 'r' : 'i']) await page.keyboard.press(key);
    await page.getByRole('option').nth(12).waitFor();
    const moves: number[] = [];
    const opens: number[] = [];
    while (state.running) {
      await page.keyboard.press('Home');
      moves.push(await keyToFrame(page, 'j', CURRENT_ROW));
      opens.push(await keyToFrame(page, 'PageDown', '#thread article'));
    }
    rows.push([
      name,
      perSecond((await load).perSecond),
      ms(median(moves)),
      ms(median(opens)),
      ms(Math.max(...moves, ...opens)),
    ]);
  }
  printTable(
    'Using the window under load from 64 connections',
    ['', 'Requests', 'Move', 'Open', 'Slowest key'],
    rows,
  );
}

const figures: Record<string, number>[] = [];
for (const size of SIZES) {
  const app = await launchApp({ home: (await fillInbox(size)).home });
  try {
    await app.page.locator('#thread article').first().waitFor();
    figures.push(await timeKeys(app));
    if (figures.length < SIZES.length) continue;
    printTable(
      `From a key to the frame that shows its result (median of ${RUNS})`,
      ['', ...SIZES.map((tasks) => `${count(tasks)} tasks`), 'Ratio'],
      Object.entries(figures[0]).map(([name, small]) => [
        name,
        ms(small),
        ms(figures[1][name]),
        times(figures[1][name] / small),
      ]),
    );
    await app.page.keyboard.press('j');
    await scrollLongThread(app);
    await workUnderLoad(app);
  } finally {
    await app.close();
  }
}
