// Requests that arrive at one node for a laptop that is connected to another.
import { z } from 'zod';
import type { IncomingCall, Outlet, ReadBody } from '../../tunnel/transport/calls.ts';
import { Multiplexer, type Transport } from '../../tunnel/transport/multiplexer.ts';
import { type RequestHead, requestHead } from '../../tunnel/protocol.ts';
import type { RelayContext } from '../context.ts';
import type { WireEnd } from '../store/router.ts';
import { AWAY_STATUS, RequestForwarder, type Forward } from './request-forwarder.ts';

const MOST_OPEN = 100_000;

const peerCall = requestHead.extend({ handle: z.string() });

export class Peers {
  readonly #context: RelayContext;
  readonly #passHere: Forward;
  readonly #lines = new Map<string, RequestForwarder>();
  readonly #channels = new Set<Multiplexer>();

  constructor(context: RelayContext, passHere: Forward) {
    this.#context = context;
    this.#passHere = passHere;
  }

  pass(
    node: string,
    handle: string,
    head: RequestHead,
    body: Buffer | ReadBody,
    outlet: Outlet,
  ): Promise<boolean> {
    const { method, url, headers, arrival } = head;
    const line = this.#lines.get(node) ?? this.#dial(node);
    return line.pass({ handle, method, url, headers, arrival }, body, outlet);
  }

  accept(wire: Transport): WireEnd {
    const channel: Multiplexer = new Multiplexer(wire, {
      dialled: false,
      mostCalls: 2 * MOST_OPEN,
      onCall: (what, call) => void this.#serve(peerCall.parse(what), call),
      onClose: () => void this.#channels.delete(channel),
    });
    this.#channels.add(channel);
    return { receive: (batch) => channel.receive(batch), close: () => channel.close() };
  }

  close(): void {
    for (const channel of this.#channels) channel.close();
  }

  async #serve({ handle, ...head }: z.infer<typeof peerCall>, call: IncomingCall): Promise<void> {
    const isLive = await this.#passHere(handle, head, call.body ?? call.readBody, call).catch(() => false);
    if (!isLive) call.send(AWAY_STATUS, {}, '');
  }

  #dial(node: string): RequestForwarder {
    const { router, clock } = this.#context;
    let heard = 0;
    const wire = router.connect(node, {
      receive: (batch) => channel.receive(batch),
      close: () => channel.close(),
    });
    const channel: Multiplexer = new Multiplexer(wire, {
      dialled: true,
      mostCalls: 0,
      onCall() {},
      onHeard() {
        heard++;
        line.hear();
      },
      onClose: () => {
        line.close();
        this.#lines.delete(node);
        this.#channels.delete(channel);
      },
    });
    const line = new RequestForwarder(channel, {
      clock,
      mostOpen: MOST_OPEN,
      heard: () => heard,
      onSilent: () => channel.close(),
    });
    this.#lines.set(node, line);
    this.#channels.add(channel);
    return line;
  }
}
