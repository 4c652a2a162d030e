// Tries a host's addresses as RFC 8305 (Happy Eyeballs) says. Node's own version abandons each attempt when it starts
// the next, so it never reaches a host that is more than 250 ms away unless the last address happens to work.
import type { LookupAddress } from 'node:dns';
import type { Socket } from 'node:net';

const HEAD_START_MS = 250;
/** These say only that one family of addresses has no route from here. */
const NO_ROUTE = /^(?:ENETUNREACH|EHOSTUNREACH|EADDRNOTAVAIL|EAFNOSUPPORT)$/;

function alternateFamilies(addresses: LookupAddress[]): string[] {
  const families = [...Map.groupBy(addresses, ({ family }) => family).values()];
  return addresses.flatMap((_, index) => families.flatMap((family) => family[index]?.address ?? []));
}

/** An attempt must reject, and close its socket, when its signal aborts. */
export function firstToConnect(
  addresses: LookupAddress[],
  attempt: (address: string, signal: AbortSignal) => Promise<Socket>,
  signal: AbortSignal,
): Promise<Socket> {
  const waiting = alternateFamilies(addresses);
  const running = new Set<AbortController>();
  const errors: NodeJS.ErrnoException[] = [];
  const { promise, resolve, reject } = Promise.withResolvers<Socket>();
  let timer: NodeJS.Timeout | undefined;
  let isOver = false;

  function end(): void {
    isOver = true;
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
    for (const controller of running) controller.abort();
  }

  function giveUp(): void {
    end();
    reject(signal.reason ?? errors.find(({ code }) => !NO_ROUTE.test(code ?? '')) ?? errors[0]);
  }

  async function tryNext(): Promise<void> {
    clearTimeout(timer);
    const address = waiting.shift();
    if (address === undefined) return running.size === 0 ? giveUp() : undefined;
    const controller = new AbortController();
    running.add(controller);
    timer = setTimeout(() => void tryNext(), HEAD_START_MS);
    try {
      const socket = await attempt(address, controller.signal).finally(() => running.delete(controller));
      if (isOver) socket.destroy();
      end();
      resolve(socket);
    } catch (error) {
      errors.push(error as NodeJS.ErrnoException);
      if (!isOver) void tryNext();
    }
  }

  signal.addEventListener('abort', giveUp);
  if (signal.aborted) giveUp();
  else void tryNext();
  return promise;
}
