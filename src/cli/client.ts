import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type IncomingMessage, request, type RequestOptions } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { json, text } from 'node:stream/consumers';
import type { Actor, Input, Output, ProcedureName } from '../contract/api.ts';
import { readJson } from '../shared/json.ts';
import type { OwnerEvent } from '../contract/events.ts';
import {
  AGENT_NAME_HEADER,
  AGENT_SESSION_HEADER,
  FILE_HEADER,
  type FileProcedure,
  SERVICE_FILE,
  type ServiceFile,
} from '../contract/service-file.ts';
import { IntrayError, type ErrorJson } from '../shared/errors.ts';
import type { StoredFile } from '../contract/tasks.ts';
import type { Bytes, FileRef } from '../a2a/model/files.ts';

export type Download = StoredFile & { bytes: Readable };

export interface Transfers {
  /** Stores a file for a later call to attach. */
  upload: (bytes: Bytes, signal?: AbortSignal) => Promise<FileRef>;
  /** The file that this procedure returns. Read its bytes, or destroy them. */
  download: <Name extends FileProcedure>(
    name: Name,
    input: Input<Name>,
    signal?: AbortSignal,
  ) => Promise<Download>;
}

export interface Client extends Transfers {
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

function readServiceFile(home: string): ServiceFile {
  const path = join(home, SERVICE_FILE);
  try {
    const file = JSON.parse(readFileSync(path, 'utf8')) as ServiceFile;
    // A crash leaves the service file behind, and another program may have its port by now.
    process.kill(file.pid, 0);
    return file;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EACCES') throw notRunning(home);
    throw new IntrayError('forbidden', `You may not read ${path}. Run this as the user who runs Intray.`);
  }
}

/** A client for the service on `home`. It reads the service file for each call, so it survives a restart. */
export function createClient(home: string, actor: Actor = { kind: 'owner' }): Client {
  async function open(options: RequestOptions, body?: string | Bytes): Promise<IncomingMessage> {
    const { port, ownerToken, agentToken } = readServiceFile(home);
    const headers =
      actor.kind === 'owner'
        ? { authorization: `Bearer ${ownerToken}` }
        : {
            authorization: `Bearer ${agentToken}`,
            [AGENT_NAME_HEADER]: encodeURIComponent(actor.name.toWellFormed()),
            [AGENT_SESSION_HEADER]: encodeURIComponent(actor.session),
          };
    const sent = request({ host: '127.0.0.1', port, headers, ...options });
    let unreadable: unknown;
    if (typeof body !== 'object') sent.end(body);
    else
      Readable.from(body)
        .on('error', (error) => sent.destroy((unreadable = error)))
        .pipe(sent);
    try {
      const [response] = (await once(sent, 'response')) as [IncomingMessage];
      // An error after this point also ends the response stream, whose reader reports it.
      sent.on('error', () => {});
      return response;
    } catch (error) {
      if (options.signal?.aborted || unreadable) throw error;
      if ((error as NodeJS.ErrnoException).code === 'ECONNREFUSED') throw notRunning(home);
      throw new IntrayError(
        'unavailable',
        'Intray stopped before it answered, so this may not have been done.',
      );
    }
  }

  async function post(path: string, body: string | Bytes, signal?: AbortSignal): Promise<IncomingMessage> {
    const response = await open({ method: 'POST', path, signal }, body);
    if (response.statusCode !== 200) throw IntrayError.fromJSON((await json(response)) as ErrorJson);
    return response;
  }

  return {
    call: async (name, input, signal) =>
      readJson(await text(await post(`/rpc/${name}`, JSON.stringify(input), signal))) as Output<typeof name>,

    upload: async (bytes, signal) => (await json(await post('/files', bytes, signal))) as FileRef,

    async download(name, input, signal) {
      const bytes = await post(`/files/${name}`, JSON.stringify(input), signal);
      return { ...(JSON.parse(decodeURIComponent(String(bytes.headers[FILE_HEADER]))) as StoredFile), bytes };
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
