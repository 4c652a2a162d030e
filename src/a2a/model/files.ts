// A file is passed by reference, and its bytes move a piece at a time.

/** `file` is the file's number in its store. */
export interface FileRef {
  file: number;
  size: number;
}

export interface FileWriter {
  /** Wait for each call before the next. The bytes may be reused once it has settled. */
  write(bytes: Uint8Array): Promise<void>;
  end(): Promise<FileRef>;
  /** Gives the file up, whole or not, unless something refers to it by now. */
  discard(): void;
}

export interface FileSource {
  /** Each piece but the last is a multiple of three bytes long, so that the pieces' base64 joins up. */
  read(ref: FileRef): AsyncIterable<Buffer>;
}

export interface FileStore extends FileSource {
  create(): FileWriter;
}

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Nothing is left of a file whose source fails. */
export async function writeFile(writer: FileWriter, source: Bytes): Promise<FileRef> {
  try {
    for await (const bytes of source) await writer.write(bytes);
    return await writer.end();
  } catch (error) {
    writer.discard();
    throw error;
  }
}
