import { type Clock, SECOND } from '../../shared/clock.ts';
import { boxSealer, type SealBox } from '../../tunnel/sealing.ts';

/** How long a box's key stays in the relay's memory. */
const KEPT_MS = 5 * SECOND;

/**
 * Lets the boxes that go to the same recipients within a few seconds share a key, since the public-key work would
 * otherwise be most of the cost of holding a message. A list that has lost a revoked key gets a sealer of its own.
 */
export class Sealers {
  readonly #clock: Clock;
  readonly #byRecipients = new Map<string, SealBox>();
  #cancelTimer: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  to(publicKeys: string[]): SealBox {
    const name = publicKeys.join();
    let sealBox = this.#byRecipients.get(name);
    if (!sealBox) this.#byRecipients.set(name, (sealBox = boxSealer(publicKeys)));
    this.#cancelTimer ??= this.#clock.after(KEPT_MS, () => this.clear());
    return sealBox;
  }

  clear(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    this.#byRecipients.clear();
  }
}
