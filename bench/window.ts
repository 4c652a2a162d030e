// The window and a paired browser as the inbox grows, then the window with a long thread, and while the endpoint is under load.
import { rmSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { launchApp, type RunningApp } from '../test/support/electron.ts';
import { launchChromium } from '../test/support/chromium.ts';
import { startWeb } from '../test/devices/support.ts';
import {
  count,
  isQuick,
  median,
  medianMs,
  ms,
  percentile,
  perSecond,
  printTable,
  timed,
  times,
} from './support/figures.ts';
import { applyLoad, bodiesFile, rpcBody } from './support/load.ts';
import { keyFor, rpc, sendText } from './support/servers.ts';
import { prose, seeded } from './support/text.ts';
import { SIZES, usedInbox } from './support/used-inbox.ts';

const RUNS = isQuick ? 8 : 30;
const THREAD_MESSAGES = 1000;
const LOAD_SECONDS = isQuick ? 3 : 8;
const SAVED_SEARCHES = ['label:old the', 'from:bo is:waiting', 'invoice'];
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

async function timeKeys({ page, call }: Pick<RunningApp, 'page' | 'call'>): Promise<Record<string, number>> {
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

/** From a caller's send until the list shows it. */
async function timeChanges({ page, call }: RunningApp): Promise<Record<string, number>> {
  const caller = await keyFor(call, 'punctual');
  for (const key of ['g', 'i', 'Home']) await page.keyboard.press(key);
  const rule = await call('rules.add', { match: 'from:punctual', priority: 'high' });
  const arrival = await sample(async (run) => {
    // The window refreshes less often while changes keep coming.
    await page.waitForTimeout(300);
    const shown = page.waitForFunction(
      (text) => document.querySelector('#list')!.textContent.includes(text),
      `Number ${run}.`,
    );
    return timed(() => Promise.all([sendText(caller, `Number ${run}.`), shown]));
  });
  await call('rules.remove', { id: rule.id });
  return { 'A new task, from its send': arrival };
}

async function timeReads({ call }: RunningApp, ids: string[]): Promise<Record<string, number>> {
  const caller = await keyFor(call, 'bo');
  // An answer's first reading is a write, and a small inbox would soon have none left.
  for (const id of ids) await rpc(caller, 'GetTask', { id });
  const bodies = bodiesFile(ids.map((id) => rpcBody('GetTask', { id })));
  return {
    'A caller’s GetTask': await medianMs(RUNS, (run) =>
      rpc(caller, 'GetTask', { id: ids[run % ids.length] }),
    ),
    'A caller’s ListTasks': await medianMs(RUNS, () => rpc(caller, 'ListTasks', {})),
    '1,000 GetTasks on 64 connections': 1e6 / (await applyLoad(caller, { bodies, seconds: 3 })).perSecond,
  };
}

async function timeBrowser({ call }: RunningApp): Promise<Record<string, number>> {
  const base = await startWeb({ call });
  const { address } = await call('agents.set', { agent: 'main', policy: 'open' });
  await using browser = await launchChromium();
  const newPage = (): Promise<Page> => browser.newPage({ viewport: { width: 1280, height: 800 } });
  const load = (page: Page, url: string, selector: string): Promise<number> =>
    timed(async () => {
      await page.goto(url, { waitUntil: 'commit' });
      await page.waitForFunction((wanted) => document.querySelector(wanted), selector);
    });

  const [visits, firsts, laters]: number[][] = [[], [], []];
  let page: Page | undefined;
  for (let run = 0; run < RUNS / 4; run++) {
    await page?.close();
    page = await newPage();
    visits.push(await load(page, address, 'textarea'));
    firsts.push(await load(page, (await call('devices.add', { name: `Browser ${run}` })).url, CURRENT_ROW));
    await page.goto('about:blank');
    laters.push(await load(page, base, CURRENT_ROW));
  }
  await page!.locator('#thread article').first().waitFor();
  const keys = Object.entries(await timeKeys({ page: page!, call }));
  return {
    'The address’s page in Chromium': median(visits),
    'Browser: pairing and the first load': median(firsts),
    'Browser: a later load': median(laters),
    ...Object.fromEntries(keys.map(([name, time]) => [`Browser: ${name.toLowerCase()}`, time])),
  };
}

async function scrollLongThread({ page, call }: RunningApp): Promise<void> {
  for (const key of ['g', 'i', 'Home', 'j']) await page.keyboard.press(key);
  const caller = await keyFor(call, 'long-winded');
  const random = seeded(2);
  const { id } = await sendText(caller, 'A long thread');
  for (let sent = 1; sent < THREAD_MESSAGES; sent++)
    await sendText(
      caller,
      `**Part ${sent}.** ${prose(random, 100 + 500 * random())}\n\n- ${prose(random, 40)}`,
      { taskId: id },
    );
  await call('tasks.prioritize', { ids: [id], priority: 'high' });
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
  const { home, ids } = await usedInbox(size);
  const app = await launchApp({ home });
  try {
    await app.page.locator('#thread article').first().waitFor();
    for (const query of SAVED_SEARCHES) await app.call('searches.save', { name: query, query });
    figures.push({
      ...(await timeKeys(app)),
      ...(await timeChanges(app)),
      ...(await timeReads(app, ids.slice(0, 400))),
      ...(await timeBrowser(app)),
    });
    if (figures.length < SIZES.length) continue;
    printTable(
      'Median times in the app. A key’s is until the frame that shows its result',
      ['', ...SIZES.map((tasks) => `${count(tasks)} tasks`), 'Ratio'],
      Object.entries(figures[0]).map(([name, small]) => [
        name,
        ...figures.map((column) => ms(column[name])),
        times(figures.at(-1)![name] / small),
      ]),
    );
    await scrollLongThread(app);
    await workUnderLoad(app);
  } finally {
    await app.close();
    rmSync(home, { recursive: true, maxRetries: 5 });
  }
}
