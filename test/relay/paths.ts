import type { Path } from '../a2a/conformance/path.ts';
import { createTestClock } from '../support/clock.ts';
import { inStep, startTestRelay } from '../support/relay.ts';
import { eventually, startTestService } from '../support/service.ts';
import { startCable } from './cable.ts';

type Relay = Awaited<ReturnType<typeof startTestRelay>>;

/** Gives the node that the laptop dials, and the address of the one that callers use. */
export type StartNodes = (clock: Relay['clock']) => Promise<{ home: Relay; base: string }>;

const oneNode: StartNodes = async (clock) => {
  const home = await startTestRelay({ clock });
  return { home, base: home.url };
};

async function startLinked(startNodes: StartNodes, options: Parameters<Path['start']>[0]) {
  const clock = createTestClock();
  const { home, base } = await startNodes(clock);
  const inbox = await startTestService({ ...options, clock });
  const cable = await startCable(home.url);
  await home.join(inbox, cable.url);
  return { inbox, base, cable };
}

export function relayedPath(name = 'through the relay', startNodes = oneNode): Path {
  return {
    name,
    cannot: ['serve the origin card'],
    async start(options) {
      const { inbox, base } = await startLinked(startNodes, options);
      async function withOwner<Value>(work: () => Promise<Value>) {
        await inStep(inbox);
        return work().finally(() => inStep(inbox));
      }
      return { inbox, base, withOwner };
    },
  };
}

/** The laptop is there only while its owner acts. */
export function awayPath(name = 'while away', startNodes = oneNode): Path {
  return {
    name,
    cannot: [
      'judge tasks',
      'list',
      'wait',
      'follow',
      'upload',
      'read anonymously',
      'read large tasks',
      'serve the origin card',
    ],
    async start(options) {
      const { inbox, base, cable } = await startLinked(startNodes, options);
      async function goAway() {
        await inStep(inbox);
        cable.cut();
        await eventually(async () => {
          if ((await inbox.call('status.get', {})).relay.state === 'connected')
            throw new Error('still connected');
        });
      }
      async function withOwner<Value>(work: () => Promise<Value>) {
        cable.mend();
        inbox.service.wake();
        await inStep(inbox);
        return work().finally(goAway);
      }
      await goAway();
      return { inbox, base, withOwner };
    },
  };
}
