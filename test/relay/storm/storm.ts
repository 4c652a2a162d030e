// Real processes are killed, frozen and cut off while people use them. The seed fixes what each party does, not the timing.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { seeded } from '../../../bench/support/text.ts';
import { createClient } from '../../../src/cli/client.ts';
import type { CallApi } from '../../../src/contract/api.ts';
import { startCable } from '../cable.ts';
import { Caller, pick, runOwner, type Scene, tryRpc } from './people.ts';
import { CLI, Program } from './programs.ts';

type Cable = Awaited<ReturnType<typeof startCable>>;
type Fault = (pause: () => Promise<void>) => Promise<void>;

const CALLERS = ['bo', 'cy', 'dee', 'eli'];
const SETTLE_MS = 60_000;

function programFaults(
  name: string,
  program: Program,
  cable: Cable,
  answers: 'up' | 'down',
): Record<string, Fault> {
  return {
    async [`${name} killed`]() {
      await program.kill();
      await program.start();
    },
    async [`${name} killed between commit and acknowledgement`](pause) {
      cable.stall(answers);
      await pause();
      await program.kill();
      cable.cut();
      cable.mend();
      await program.start();
    },
    // Windows cannot stop a process by a signal.
    ...(process.platform !== 'win32' && {
      async [`${name} frozen`](pause) {
        program.signal('SIGSTOP');
        await pause();
        program.signal('SIGCONT');
      },
    }),
  };
}

function cableFaults(name: string, cable: Cable): Record<string, Fault> {
  const lasting =
    (begin: () => void, end = () => {}) =>
    async (pause: () => Promise<void>) => {
      begin();
      await pause();
      end();
      cable.mend();
    };
  return {
    [`${name} cut`]: lasting(cable.cut),
    [`${name} stalled`]: lasting(cable.stall),
    [`${name} lost what went to the relay`]: lasting(() => cable.stall('up'), cable.cut),
    [`${name} lost what came from the relay`]: lasting(() => cable.stall('down'), cable.cut),
  };
}

export async function settle(call: CallApi) {
  for (const deadline = Date.now() + SETTLE_MS; ; await sleep(50)) {
    const { relay } = await call('status.get', {});
    if (relay.state === 'connected' && !relay.backlog && relay.unpublished === 0) return;
    if (Date.now() > deadline) throw new Error(`the laptop did not catch up: ${JSON.stringify(relay)}`);
  }
}

/** Call it once the laptop has been killed, so that the relay answers alone. */
export async function checkReplicas(callers: Caller[], { faults, confirmed }: Scene) {
  for (const caller of callers)
    for (const id of caller.taskIds) {
      // The last cut may have left dead connections in the pool. With the laptop gone, a missing replica stays missing.
      let task;
      for (let tries = 0; !task && tries < 10; tries++)
        task = (await tryRpc(caller.target, 'GetTask', { id }))?.result;
      if (!task || (confirmed.has(id) && !caller.seesItsEnd(task)))
        faults.push(`the relay's last replica of ${id} is missing or stale`);
    }
}

export function checkInbox(home: string, callers: Caller[], faults: string[]) {
  const db = new Database(join(home, 'inbox.db'), { readonly: true });
  const stored = db
    .prepare<[], string>(`SELECT message ->> '$.parts[0].text' FROM entries WHERE side = 'them' ORDER BY seq`)
    .pluck()
    .all();
  const states = new Map(db.prepare<[], [string, string]>('SELECT id, state FROM tasks').raw().all());
  db.close();
  if (new Set(stored).size < stored.length) faults.push('a message was stored twice');
  for (const { name, acknowledged, taskIds, canceled } of callers) {
    const promised = new Set(acknowledged);
    const arrived = stored.filter((text) => promised.has(text));
    const wrong = acknowledged.findIndex((text, index) => arrived[index] !== text);
    if (wrong >= 0)
      faults.push(`${name} sent ${acknowledged[wrong]}, and ${arrived[wrong]} arrived in its place`);
    for (const id of taskIds) if (!states.has(id)) faults.push(`${id} is not in the inbox`);
    for (const id of canceled)
      if (!/canceled|completed/.test(states.get(id))) faults.push(`the cancel of ${id} was lost`);
  }
}

/** `folder` is an empty one. The result's `faults` are the promises that were broken. */
export async function runStorm({ folder, seed, count }: { folder: string; seed: number; count: number }) {
  const [home, data] = [join(folder, 'laptop'), join(folder, 'relay')];
  const relay = new Program(home, [
    'relay',
    'serve',
    '--data',
    data,
    '--limit=contact-copies=100000',
    '--port=0',
  ]);
  const laptop = new Program(home, ['serve', '--handle=ana']);
  const { call } = createClient(home);
  const scene: Scene = { isOver: false, faults: [], confirmed: new Set() };
  try {
    const [{ url }] = await Promise.all([relay.start(), laptop.start()]);
    relay.args.push(`--port=${new URL(url).port}`);
    const [uplink, internet] = [await startCable(url), await startCable(url)];
    const { code } = JSON.parse(
      execFileSync(process.execPath, [CLI, 'relay', 'invite', '--json', '--data', data], {
        encoding: 'utf8',
      }),
    );
    await call('relay.connect', { url: uplink.url, invite: code });
    const callers: Caller[] = [];
    for (const name of CALLERS) {
      const { key } = await call('keys.create', { name, sendsPerMinute: 0, readsPerMinute: 0 });
      callers.push(new Caller(name, { key, address: `${internet.url}/a2a/ana/main/` }));
    }
    await settle(call);

    let stream = 0;
    const newRandom = () => seeded(Math.imul(seed, 7919) + Math.imul(++stream, 0x9e_37_79_b1));
    const inflicted: Record<string, number> = {};
    let left = count;
    /** Each takes its faults in turn, in an order of its own, so that a short run has every kind. */
    async function torment(kinds: Record<string, Fault>, calmMs: number, longMs: number) {
      const random = newRandom();
      const pause = () => sleep(random() < 0.1 ? longMs : random() * 200);
      for (let due: string[] = []; left-- > 0;) {
        await sleep(random() * calmMs);
        if (due.length === 0) due = Object.keys(kinds);
        const name = pick(random, due);
        due = due.filter((other) => other !== name);
        await kinds[name](pause);
        inflicted[name] = (inflicted[name] ?? 0) + 1;
        // As the app does when the network changes. Backing off would leave most of the run on the away path.
        call('relay.reconnect', {}).catch(() => {});
      }
    }
    const people = [
      runOwner(scene, call, newRandom()),
      ...callers.map((caller) => caller.run(scene, newRandom())),
    ];
    await Promise.all([
      torment(programFaults('laptop', laptop, uplink, 'up'), 2400, 2200),
      torment(programFaults('relay', relay, internet, 'down'), 3200, 600),
      torment(cableFaults("laptop's connection", uplink), 400, 2000),
      torment(cableFaults("callers' connection", internet), 350, 400),
    ]);
    scene.isOver = true;
    await call('relay.reconnect', {});
    await Promise.all(people);
    await settle(call);

    const { faults, confirmed } = scene;
    await laptop.kill();
    checkInbox(home, callers, faults);
    await checkReplicas(callers, scene);
    const total = (of: (caller: Caller) => number) => callers.reduce((sum, caller) => sum + of(caller), 0);
    return {
      faults,
      inflicted,
      messages: total(({ acknowledged }) => acknowledged.length),
      cancels: total(({ canceled }) => canceled.size),
      retries: total(({ retries }) => retries),
      replies: confirmed.size,
    };
  } finally {
    scene.isOver = true;
    await Promise.all([relay.kill(), laptop.kill()]);
  }
}
