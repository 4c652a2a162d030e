// Requests that arrive at one node for a laptop that is connected to another.
import { z } from 'zod';
import type { ResponseWriter } from '../../a2a/server/http-types.ts';
import type { IncomingCall } from '../../tunnel/transport/calls.ts';
import type { OutgoingBody } from '../../tunnel/transport/bodies.ts';
import { Multiplexer, type Transport } from '../../tunnel/transport/multiplexer.ts';
import { type RequestHead, requestHead } from '../../tunnel/protocol.ts';
import type { RelayContext } from '../context.ts';
import type { TransportReceiver } from '../store/router.ts';
import { AWAY_STATUSES, RequestForwarder, type Forward, type ForwardResult } from './request-forwarder.ts';

const MOST_OPEN = 100_000;

const peerCall = requestHead.extend({ handle: z.string() });

export class Peers {
  readonly #context: RelayContext;
  readonly #forwardHere: Forward;
  readonly #forwarders = new Map<string, RequestForwarder>();
  readonly #multiplexers = new Set<Multiplexer>();

  constructor(context: RelayContext, forwardHere: Forward) {
    this.#context = context;
    this.#forwardHere = forwardHere;
  }

  forward(
    node: string,
    handle: string,
    head: RequestHead,
    body: OutgoingBody,
    response: ResponseWriter,
  ): Promise<ForwardResult> {
    const { method, url, headers, arrival } = head;
    const forwarder = this.#forwarders.get(node) ?? this.#dial(node);
    return forwarder.forward({ handle, method, url, headers, arrival }, body, response);
  }

  accept(transport: Transport): TransportReceiver {
    const multiplexer: Multiplexer = new Multiplexer(transport, {
      dialled: false,
      mostCalls: 2 * MOST_OPEN,
      onCall: (request, call) => void this.#serve(peerCall.parse(request), call),
      onClose: () => void this.#multiplexers.delete(multiplexer),
    });
    this.#multiplexers.add(multiplexer);
    return multiplexer;
  }

  close(): void {
    for (const multiplexer of this.#multiplexers) multiplexer.close();
  }

  async #serve({ handle, ...head }: z.infer<typeof peerCall>, call: IncomingCall): Promise<void> {
    const body = call.body ?? ((limit: number) => call.streamBody(limit));
    const result = await this.#forwardHere(handle, head, body, call).catch(() => 'not-sent' as const);
    if (result !== 'answered') call.send(AWAY_STATUSES[result], {}, '');
  }

  #dial(node: string): RequestForwarder {
    const { router, clock } = this.#context;
    let heard = 0;
    const transport = router.connect(node, {
      receive: (batch) => multiplexer.receive(batch),
      close: () => multiplexer.close(),
    });
    const multiplexer: Multiplexer = new Multiplexer(transport, {
      dialled: true,
      mostCalls: 0,
      onCall() {},
      onHeard() {
        heard++;
        forwarder.hear();
      },
      onClose: () => {
        forwarder.close();
        this.#forwarders.delete(node);
        this.#multiplexers.delete(multiplexer);
      },
    });
    const forwarder = new RequestForwarder(multiplexer, {
      clock,
      mostOpen: MOST_OPEN,
      heard: () => heard,
      onSilent: () => multiplexer.close(),
    });
    this.#forwarders.set(node, forwarder);
    this.#multiplexers.add(multiplexer);
    return forwarder;
  }
}
