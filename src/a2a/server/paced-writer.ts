import type { ResponseWriter } from './http-types.ts';

/** Writes text to an open response no faster than its reader takes it. */
export class PacedWriter {
  readonly #reply: ResponseWriter;
  #isGone = false;
  #wake: (() => void) | undefined;

  constructor(reply: ResponseWriter) {
    this.#reply = reply;
    reply.onGone(() => this.stop());
  }

  /** Returns false if the reader has gone. `onTaken` hears of each chunk. */
  async write(chunks: AsyncIterable<string>, onTaken?: () => void): Promise<boolean> {
    for await (const chunk of chunks) {
      if (this.#isGone) break;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        this.#reply.write(chunk, () => resolve());
      });
      onTaken?.();
    }
    return !this.#isGone;
  }

  stop(): void {
    this.#isGone = true;
    this.#wake?.();
  }
}
