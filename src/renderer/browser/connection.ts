// Follows the service's stream of events, which also tells whether the inbox can be reached.
import type { OwnerEvent } from '../../contract/events.ts';
import { SECOND } from '../../shared/clock.ts';
import { Atom } from '../core/atom.ts';
import { credentialHeaders, storedCredential } from './credential.ts';

/** A stream that drops is `connecting`, until an attempt to open it again has failed. */
export type ConnectionState = 'connecting' | 'connected' | 'out-of-reach' | 'unpaired';

const CONNECT_MS = 8 * SECOND;
/** The service writes a line every 15 s. */
const SILENCE_MS = 40 * SECOND;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5 * SECOND;

export const retryDelay = (failures: number): number =>
  Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS);

export class Connection {
  readonly state = new Atom<ConnectionState>('connecting');
  readonly listeners = new Set<(event: OwnerEvent) => void>();
  #stream: AbortController | undefined;
  #openedAt = -Infinity;
  #failures = 0;
  #retry: ReturnType<typeof setTimeout> | undefined;

  start(): void {
    window.addEventListener('online', () => this.open());
    window.addEventListener('offline', () => this.open());
    document.addEventListener('visibilitychange', () => {
      if (!document.hidden) this.open();
      // Over HTTP/1.1 a browser has six connections to a host, which forgotten tabs would use up.
      else if (this.state.get() === 'connected') this.#close();
    });
    this.open();
  }

  /** Opens the stream anew. */
  open(): void {
    if (this.state.get() === 'unpaired') return;
    this.#close();
    if (this.state.get() === 'connected') this.state.set('connecting');
    this.#openedAt = performance.now();
    const stream = (this.#stream = new AbortController());
    void this.#follow(stream)
      .catch(() => {})
      .then(() => this.#stream === stream && this.#retryLater());
  }

  /** A call has failed, so the stream may be dead too. Slow calls must not keep a new stream from settling. */
  doubt(): void {
    if (performance.now() - this.#openedAt > CONNECT_MS) this.open();
  }

  #unpair(): void {
    this.#close();
    this.state.set('unpaired');
  }

  whenConnected(): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (this.state.get() !== 'connected') return;
        stop();
        resolve();
      };
      const stop = this.state.subscribe(check);
      check();
    });
  }

  #close(): void {
    clearTimeout(this.#retry);
    this.#stream?.abort();
    this.#stream = undefined;
  }

  #retryLater(): void {
    this.state.set(this.state.get() === 'connected' ? 'connecting' : 'out-of-reach');
    this.#retry = setTimeout(() => this.open(), retryDelay(this.#failures++));
  }

  async #follow(stream: AbortController): Promise<void> {
    let timer = setTimeout(() => stream.abort(), CONNECT_MS);
    const sent = storedCredential();
    const response = await fetch('/events', {
      headers: credentialHeaders(),
      signal: stream.signal,
      cache: 'no-store',
    });
    // Another tab may have paired this browser anew meanwhile.
    if (response.status === 401 && sent === storedCredential()) return this.#unpair();
    if (!response.ok) return stream.abort();
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = '', read; !(read = await reader.read()).done;) {
      clearTimeout(timer);
      timer = setTimeout(() => stream.abort(), SILENCE_MS);
      const lines = (rest + read.value).split('\n');
      rest = lines.pop()!;
      // A page that a hotel's network puts in the stream's place fails here.
      const events = lines.filter(Boolean).map((line) => JSON.parse(line) as OwnerEvent);
      this.#failures = 0;
      if (this.state.get() !== 'connected') this.state.set('connected');
      for (const event of events) for (const listener of this.listeners) listener(event);
    }
  }
}
