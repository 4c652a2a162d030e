// A command's answer that is too long to be plain text. It is parsed as it comes, and its files go straight to the store.
import { JsonStreamParser } from '../../../a2a/codecs/json-stream.ts';
import type { Json } from '../../../a2a/model/a2a-types.ts';
import type { FileStore } from '../../../a2a/model/files.ts';

/** The limit on a run's output bounds the values. */
const OPTIONS = { filePath: /^\/files\/\d+\/base64$/, mostValues: Infinity };

export class LongOutput {
  readonly #parser: JsonStreamParser;
  #failure: { error: unknown } | undefined;

  constructor(files: FileStore) {
    this.#parser = new JsonStreamParser(files, OPTIONS);
  }

  /** A fault waits for `end`, since a program that goes on to fail explains more with its stderr. */
  async write(text: string): Promise<void> {
    if (this.#failure) return;
    await this.#parser.write(Buffer.from(text)).catch((error: unknown) => (this.#failure = { error }));
  }

  async end(): Promise<Json> {
    if (this.#failure) throw this.#failure.error;
    return this.#parser.end();
  }
}
