import { onTestFinished } from 'vitest';
import type { CallApi } from '../../src/contract/api.ts';
import { DAY } from '../../src/shared/clock.ts';
import { relayLog } from '../../src/relay/log.ts';
import { openCluster } from '../../src/relay/store/open.ts';
import { invite } from '../../src/relay/operator.ts';
import { type RelayOptions, startRelay } from '../../src/relay/relay.ts';
import { type Cluster, closeCluster } from '../../src/relay/store/router.ts';
import { createTestClock } from './clock.ts';
import { eventually, scratchFolder, startTestService } from './service.ts';

/** Waits until the laptop is connected, has collected its mail, and the relay has confirmed every change. */
export function inStep({ call }: { call: CallApi }) {
  return eventually(async () => {
    const { relay } = await call('status.get', {});
    if (relay.state !== 'connected' || relay.backlog || relay.unpublished > 0)
      throw new Error(`not in step with the relay: ${JSON.stringify(relay)}`);
  });
}

/** A real relay in this process, stopped when the test ends. Pass `keep` from `beforeAll`, with `data`. */
export async function startTestRelay({
  keep = false,
  ...given
}: Partial<RelayOptions> & { keep?: boolean } = {}) {
  const clock = (given.clock as ReturnType<typeof createTestClock>) ?? createTestClock();
  const lines: string[] = [];
  const log = relayLog({ write: (line) => void lines.push(line) });
  const options = { port: 0, log, ...given, clock, data: given.data ?? scratchFolder() };
  let relay = await startRelay(options);
  if (!keep) onTestFinished(() => relay.stop());
  const { url, metricsUrl } = relay;

  /** As the operator's commands do it: beside the serving relay. */
  async function withCluster<Result>(work: (cluster: Cluster) => Promise<Result>) {
    const cluster = await openCluster(options, log);
    return work(cluster).finally(() => closeCluster(cluster));
  }
  const newInvite = async (terms = {}) =>
    (await withCluster((cluster) => invite(cluster, { lastsMs: DAY, now: clock.now(), ...terms }))).code;

  return {
    url,
    metricsUrl,
    clock,
    data: options.data,
    lines,
    withCluster,
    invite: newInvite,
    /** Connects a running inbox, and returns its public address. Contacts made after this call through the relay. */
    async join(laptop: { call: CallApi }, via = url) {
      await laptop.call('relay.connect', { url: via, invite: await newInvite() });
      await inStep(laptop);
      return (await laptop.call('status.get', {})).publicAddress as string;
    },
    stop: () => relay.stop(),
    /** Stops if need be, and starts again on the same folder and port. */
    async restart() {
      await relay.stop();
      relay = await startRelay({ ...options, port: Number(new URL(url).port) });
    },
  };
}

/** A relay, and `ana` connected to it. `ana.stop()` publishes her latest changes and makes her away. */
export async function startRelayedService(
  relayOptions: Parameters<typeof startTestRelay>[0] = {},
  serviceOptions: Parameters<typeof startTestService>[0] = {},
) {
  const relay = await startTestRelay(relayOptions);
  const ana = await startTestService(serviceOptions);
  const publicAddress = await relay.join(ana);
  return {
    relay,
    ana,
    publicAddress,
    /** Starts her again, and waits until she is in step. */
    async wake() {
      await ana.restart();
      await inStep(ana);
    },
  };
}
