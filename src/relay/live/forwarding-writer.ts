import type { HeaderMap, ResponseWriter } from '../../a2a/server/http-types.ts';

/** Passes a response on unchanged. A subclass overrides only the steps that it alters. */
export abstract class ForwardingWriter implements ResponseWriter {
  protected readonly response: ResponseWriter;

  constructor(response: ResponseWriter) {
    this.response = response;
  }

  send(status: number, headers: HeaderMap, body: string | Buffer): void {
    this.response.send(status, headers, body);
  }

  open(status: number, headers: HeaderMap): void {
    this.response.open(status, headers);
  }

  write(chunk: string | Buffer, taken?: () => void): number {
    return this.response.write(chunk, taken);
  }

  end(): void {
    this.response.end();
  }

  abort(): void {
    this.response.abort();
  }

  onGone(listener: () => void): void {
    this.response.onGone(listener);
  }
}
