import type { FileRef, FileStore, FileWriter } from '../model/files.ts';

/** The files that one request has stored. */
export class RequestFiles implements FileStore {
  /** Its backend is not touched until there is a file, since a relay's tenant may have none and only an error to give. */
  readonly #tenant: { backend: { files: FileStore } };
  #writers: FileWriter[] = [];

  constructor(tenant: { backend: { files: FileStore } }) {
    this.#tenant = tenant;
  }

  create(): FileWriter {
    const writer = this.#tenant.backend.files.create();
    this.#writers.push(writer);
    return writer;
  }

  read(ref: FileRef): AsyncIterable<Buffer> {
    return this.#tenant.backend.files.read(ref);
  }

  /** Erases those that nothing took up, as after a refusal or a retry. */
  discardUnused(): void {
    for (const writer of this.#writers) writer.discard();
    this.#writers = [];
  }
}
