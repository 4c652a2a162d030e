import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type IncomingMessage, request, type RequestOptions } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { Actor, Input, Output, ProcedureName } from '../contract/api.ts';
import type { OwnerEvent } from '../contract/events.ts';
import {
  AGENT_NAME_HEADER,
  AGENT_SESSION_HEADER,
  SERVICE_FILE,
  type ServiceFile,
} from '../contract/service-file.ts';
import { IntrayError, type ErrorJson } from '../shared/errors.ts';

export interface Client {
  call: <Name extends ProcedureName>(
    name: Name,
    input: Input<Name>,
    signal?: AbortSignal,
  ) => Promise<Output<Name>>;
  /** Resolves once the event stream is open, with a function that closes it. */
  listen: (listener: (event: OwnerEvent) => void) => Promise<() => void>;
}

function notRunning(home: string): IntrayError {
  return new IntrayError(
    'unavailable',
    `Intray is not running on ${home}. Open the app, or run \`intray serve\`. For another data folder, set INTRAY_HOME.`,
  );
}

function readLink(home: string): ServiceFile {
  const path = join(home, SERVICE_FILE);
  try {
    const link = JSON.parse(readFileSync(path, 'utf8')) as ServiceFile;
    // A crash leaves the service file behind, and another program may have its port by now.
    process.kill(link.pid, 0);
    return link;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EACCES') throw notRunning(home);
    throw new IntrayError('forbidden', `You may not read ${path}. Run this as the user who runs Intray.`);
  }
}

/** A client for the service on `home`. It reads the service file for each call, so it survives a restart. */
export function createClient(home: string, actor: Actor = { kind: 'owner' }): Client {
  async function open(options: RequestOptions, body?: string): Promise<IncomingMessage> {
    const { port, ownerToken, agentToken } = readLink(home);
    const headers =
      actor.kind === 'owner'
        ? { authorization: `Bearer ${ownerToken}` }
        : {
            authorization: `Bearer ${agentToken}`,
            [AGENT_NAME_HEADER]: encodeURIComponent(actor.name.toWellFormed()),
            [AGENT_SESSION_HEADER]: encodeURIComponent(actor.session),
          };
    const sent = request({ host: '127.0.0.1', port, headers, ...options }).end(body);
    try {
      const [response] = (await once(sent, 'response')) as [IncomingMessage];
      // An error after this point also ends the response stream, whose reader reports it.
      sent.on('error', () => {});
      return response;
    } catch (error) {
      if (options.signal?.aborted) throw error;
      if ((error as NodeJS.ErrnoException).code === 'ECONNREFUSED') throw notRunning(home);
      throw new IntrayError(
        'unavailable',
        'Intray stopped before it answered, so this may not have been done.',
      );
    }
  }

  return {
    async call(name, input, signal) {
      const response = await open({ method: 'POST', path: `/rpc/${name}`, signal }, JSON.stringify(input));
      const body = await json(response);
      if (response.statusCode !== 200) throw IntrayError.fromJSON(body as ErrorJson);
      return body as Output<typeof name>;
    },

    async listen(listener) {
      const { createInterface } = await import('node:readline');
      const response = await open({ path: '/events' });
      createInterface(response)
        .on('line', (line) => listener(JSON.parse(line) as OwnerEvent))
        .on('error', () => {});
      return () => response.destroy();
    },
  };
}
