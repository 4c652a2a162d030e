export const NO_BYTES: Buffer = Buffer.alloc(0);

export const bytesOf = (chunk: string | Buffer): Buffer =>
  typeof chunk === 'string' ? Buffer.from(chunk) : chunk;

export const jsonBytes = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
