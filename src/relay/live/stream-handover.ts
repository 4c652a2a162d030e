// Hands a live event stream over to the away path when its laptop goes, on the caller's same connection.
import { errorEvent } from '../../a2a/server/error-responses.ts';
import type { HeaderMap, ResponseWriter } from '../../a2a/server/http-types.ts';
import {
  readStreamDescription,
  type StreamDescription,
} from '../../a2a/server/subscriptions/stream-description.ts';
import { KB } from '../../shared/limits.ts';
import { STREAM_HEADER } from '../../tunnel/transport/frames.ts';
import { NO_BYTES, bytesOf } from '../../shared/bytes.ts';
import { ForwardingWriter } from './forwarding-writer.ts';

/** An event is kept back until it is whole, or this large. A stream that is cut inside a larger one cannot go on. */
const KEPT_BACK_BYTES = 256 * KB;
const EVENT_END = '\n\n';
const DATA_FIELD = 'data:';

/** Serves the rest of the stream to `response`, as a subscription whose first event is dropped. */
export type ContinueStream = (stream: StreamDescription, response: ResponseWriter) => Promise<void>;

/** Writes a second answer into a stream that is open already. */
class StreamTail extends ForwardingWriter {
  /** A2A allows a whole task only as the first event, and that event's only newlines are the two that end it. */
  #newlinesToSkip = EVENT_END.length;

  /** Only an error comes as a whole answer. */
  override send(_status: number, headers: HeaderMap, body: string | Buffer): void {
    this.response.write(headers['content-type'] === 'text/event-stream' ? body : errorEvent(String(body)));
    this.end();
  }

  override open(): void {}

  override write(chunk: string | Buffer, taken?: () => void): number {
    let rest = bytesOf(chunk);
    while (this.#newlinesToSkip > 0 && rest.length > 0) {
      const at = rest.indexOf('\n');
      if (at >= 0) this.#newlinesToSkip--;
      rest = at < 0 ? NO_BYTES : rest.subarray(at + 1);
    }
    if (rest.length > 0) return this.response.write(rest, taken);
    taken?.();
    return 0;
  }
}

/** Passes on a laptop's response. Only an event stream survives an `abort`, so that no part passes for a whole. */
export class StreamHandover extends ForwardingWriter {
  readonly #continueStream: ContinueStream;
  #stream: StreamDescription | undefined;
  #keptBack = NO_BYTES;
  #isInsideEvent = false;
  #hasFirstEvent = false;
  #hasUpdates = false;

  constructor(response: ResponseWriter, continueStream: ContinueStream) {
    super(response);
    this.#continueStream = continueStream;
  }

  override open(status: number, headers: HeaderMap): void {
    const description = headers[STREAM_HEADER];
    if (description !== undefined) this.#stream = readStreamDescription(description);
    this.response.open(status, headers);
  }

  override write(chunk: string | Buffer, taken?: () => void): number {
    if (!this.#stream) return this.response.write(chunk, taken);
    const bytes =
      this.#keptBack.length > 0 ? Buffer.concat([this.#keptBack, bytesOf(chunk)]) : bytesOf(chunk);
    const lastEnd = bytes.lastIndexOf(EVENT_END);
    let passed = 0;
    if (lastEnd >= 0) {
      passed = lastEnd + EVENT_END.length;
      this.#hasUpdates ||= bytes.includes(DATA_FIELD, this.#hasFirstEvent ? 0 : bytes.indexOf(EVENT_END));
      this.#hasFirstEvent = true;
      this.#isInsideEvent = false;
    } else if (this.#isInsideEvent || bytes.length > KEPT_BACK_BYTES) {
      // The last byte may be the first half of the event's end.
      passed = bytes.length - 1;
      this.#hasUpdates ||= this.#hasFirstEvent;
      this.#isInsideEvent = true;
    }
    this.#keptBack = passed < bytes.length ? bytes.subarray(passed) : NO_BYTES;
    if (passed > 0) return this.response.write(bytes.subarray(0, passed), taken);
    taken?.();
    return 0;
  }

  override abort(): void {
    const stream = this.#stream;
    this.#keptBack = NO_BYTES;
    if (!stream || !this.#hasFirstEvent || this.#isInsideEvent) return this.response.abort();
    // After any update that left the stream open, the laptop's next status is news, as it is for a working task.
    const state = this.#hasUpdates ? 'working' : stream.state;
    this.#continueStream({ ...stream, state }, new StreamTail(this.response)).catch(() =>
      this.response.abort(),
    );
  }
}
