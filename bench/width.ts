// One call at a time through each interface, as the inbox grows. No row should grow with it.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { count, isQuick, medianMs, ms, printTable, timed } from './support/figures.ts';
import { fillInbox } from './support/fill.ts';
import { rpcBody } from './support/load.ts';
import { startRelayed } from './support/relayed.ts';
import { CLI, fetchText, sendText, startIntray } from './support/servers.ts';
import { prose, seeded } from './support/text.ts';

const SIZES = isQuick ? [1000, 20_000] : [1000, 100_000, 1_000_000];
const RUNS = 40;

async function measure(size: number): Promise<Record<string, number>> {
  const { home, ids } = await fillInbox(size);
  const figures: Record<string, number> = {};
  let first: Awaited<ReturnType<typeof startIntray>>;
  figures['`intray serve`, until it answers'] = await timed(async () => (first = await startIntray(home)));
  await first!.stop();

  const relayed = await startRelayed(home);
  const { call, laptop } = relayed;
  const random = seeded(size + 1);
  const anyId = (): string => ids[Math.floor(random() * ids.length)];
  const message = (): object => ({
    messageId: randomUUID(),
    role: 'ROLE_USER',
    parts: [{ text: prose(random) }],
  });
  const rpc = (method: string, params: object, target = laptop, version = '1.0'): Promise<string> =>
    fetchText(target, '', rpcBody(method, params), version);
  const node = (...words: string[]) =>
    promisify(execFile)(process.execPath, words, { env: { ...process.env, INTRAY_HOME: home } });

  const open: string[] = [];
  for (let made = 0; made < 300; made++)
    open.push((await sendText(laptop, prose(random), { contextId: `c${made % 30}` })).id);
  const nextOpen = (): string => open.pop()!;
  const longAgo = new Date(Date.now() - 365 * 86_400_000).toISOString();

  const calls: Record<string, () => Promise<unknown>> = {
    'A2A 1.0: SendMessage': () => rpc('SendMessage', { message: message() }),
    'A2A 0.3: message/send': () =>
      rpc(
        'message/send',
        {
          message: { messageId: randomUUID(), role: 'user', parts: [{ kind: 'text', text: prose(random) }] },
        },
        laptop,
        '0.3',
      ),
    'REST: message:send': () => fetchText(laptop, 'message:send', { message: message() }),
    'Relay: SendMessage': () => rpc('SendMessage', { message: message() }, relayed),
    'A2A 1.0: GetTask': () => rpc('GetTask', { id: anyId() }),
    'A2A 0.3: tasks/get': () => rpc('tasks/get', { id: anyId() }, laptop, '0.3'),
    'REST: GET a task': () => fetchText(laptop, `tasks/${anyId()}`),
    'Relay: GetTask': () => rpc('GetTask', { id: anyId() }, relayed),
    ListTasks: () => rpc('ListTasks', {}),
    'ListTasks by state, with artifacts': () =>
      rpc('ListTasks', { status: 'TASK_STATE_COMPLETED', includeArtifacts: true }),
    'ListTasks by context': () => rpc('ListTasks', { contextId: 'c7' }),
    'ListTasks since a year ago': () => rpc('ListTasks', { statusTimestampAfter: longAgo }),
    'ListTasks since ten days ago': () =>
      rpc('ListTasks', { statusTimestampAfter: new Date(Date.now() - 10 * 86_400_000).toISOString() }),
    CancelTask: () => rpc('CancelTask', { id: nextOpen() }),
    'The card': () => fetchText(laptop, '.well-known/agent-card.json'),
    'Owner: a page of the inbox': () => call('tasks.list', {}),
    "Owner: a page of one contact's": () => call('tasks.list', { folder: 'all', contact: 'contact-7' }),
    'Owner: an empty folder': () => call('tasks.list', { folder: 'drafts' }),
    'Owner: counts': () => call('tasks.counts', {}),
    'Owner: a thread': () => call('tasks.thread', { id: anyId() }),
    'Owner: reply': () => call('tasks.answer', { id: nextOpen(), kind: 'reply', text: prose(random) }),
    'Owner: delete': () => call('tasks.delete', { ids: [nextOpen()] }),
    'Owner: search': () => call('search.tasks', { query: prose(random, 40).split(' ')[1] }),
    'Owner: contacts': () => call('contacts.list', {}),
    'Owner: activity': () => call('activity.days', {}),
    'Owner: deliveries': () => call('webhooks.log', {}),
    'Bare `node -e 0`': () => node('-e', '0'),
    'CLI: list': () => node(CLI, 'list'),
    'CLI: search': () => node(CLI, 'search', 'invoice'),
    'CLI: reply': () => node(CLI, 'reply', nextOpen(), '--text', 'Yes'),
  };
  await laptop.probe('watch');
  for (const [name, work] of Object.entries(calls))
    figures[name] = await medianMs(/CLI|node/.test(name) ? RUNS / 4 : RUNS, work);
  figures['Longest stall of the service meanwhile'] = (await laptop.probe()).longestStallMs;

  const { id } = await sendText(relayed, 'Before the lid shuts');
  await relayed.published();
  await laptop.stop();
  figures['Relay, laptop away: GetTask'] = await medianMs(RUNS, () => rpc('GetTask', { id }, relayed));
  figures['Relay, laptop away: SendMessage'] = await medianMs(RUNS, calls['Relay: SendMessage']);
  await relayed.relay.stop();
  rmSync(home, { recursive: true });
  return figures;
}

const columns: Record<string, number>[] = [];
for (const size of SIZES) columns.push(await measure(size));
printTable(
  'Median time of one call, by tasks in the inbox',
  ['', ...SIZES.map(count)],
  Object.keys(columns[0]).map((name) => [name, ...columns.map((figures) => ms(figures[name]))]),
);
