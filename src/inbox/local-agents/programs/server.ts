// HTTP to a server that the owner named, which may be on this machine or their network.
import { formatBytes } from '../../../shared/limits.ts';
import { RESPONDER_LIMITS } from '../../../contract/responders.ts';
import type { GuardedClient } from '../../../shared/http/guarded-client.ts';
import { explainFailure } from '../../../shared/http/network-errors.ts';

export interface Server {
  url: string;
  key?: string;
}

/** A `fetch` that adds the key, stays on the server's origin, and caps each answer's size. */
export function fetchFrom(net: GuardedClient, { url, key }: Server, signal: AbortSignal): typeof fetch {
  const { origin, hostname } = new URL(url);
  return async (input, init) => {
    // A card often names its server as 0.0.0.0 or by its port inside a container, so only the path is believed.
    const { pathname, search } = new URL(input instanceof Request ? input.url : input);
    const headers = Object.fromEntries(new Headers(init?.headers));
    if (key) headers.authorization = `Bearer ${key}`;
    const target = new URL(origin + pathname + search);
    const response = await net
      .fetch(target, { ...init, headers, signal }, [hostname])
      .catch((error: unknown) => {
        throw new Error(`Could not reach ${origin}. ${explainFailure(error)} Is the server running?`);
      });
    const { status, statusText, body } = response;
    if (status >= 300 && status < 400) {
      await body?.cancel();
      throw new Error(
        `${target.href} redirects to ${response.headers.get('location')}. Give that address instead.`,
      );
    }
    let bytes = 0;
    const capped = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        bytes += chunk.length;
        if (bytes > RESPONDER_LIMITS.outputBytes)
          throw new Error(`${origin} sent more than ${formatBytes(RESPONDER_LIMITS.outputBytes)}.`);
        stream.enqueue(chunk);
      },
    });
    return new Response(body?.pipeThrough(capped), { status, statusText, headers: [...response.headers] });
  };
}
