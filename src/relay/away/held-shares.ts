// All strangers share one queue of held mail. This remembers whose each request is, so that none can fill it alone.

const QUEUES_REMEMBERED = 1000;

export interface Share {
  key: string;
  /** It is an approved conversation's, which still gets in when other strangers have filled the queue. */
  hasOwnLimits: boolean;
}

/** It is kept in one node's memory, since a forgotten share only loosens a limit that the queue's own quota backs. */
export class HeldShares {
  /** Each queue's requests, oldest first. The queue that was used longest ago comes first. */
  readonly #byQueue = new Map<string, { key: string; bytes: number }[]>();

  /** `stillHeld` is how many requests the queue has. They are its latest, since it drains in order. */
  usedBy(queue: string, key: string, stillHeld: number): { count: number; bytes: number } {
    const requests = this.#byQueue.get(queue) ?? [];
    requests.splice(0, requests.length - stillHeld);
    const own = requests.filter((request) => request.key === key);
    return { count: own.length, bytes: own.reduce((sum, { bytes }) => sum + bytes, 0) };
  }

  add(queue: string, key: string, bytes: number): void {
    const requests = this.#byQueue.get(queue) ?? [];
    this.#byQueue.delete(queue);
    this.#byQueue.set(queue, [...requests, { key, bytes }]);
    for (const oldest of this.#byQueue.keys()) {
      if (this.#byQueue.size <= QUEUES_REMEMBERED) break;
      this.#byQueue.delete(oldest);
    }
  }
}
