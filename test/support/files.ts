// Lets a test write a file inline, as `{ name, base64 }`, where the owner API takes and gives references.
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { writeFile } from '../../src/a2a/model/files.ts';
import type { Client } from '../../src/cli/client.ts';
import type { Actor } from '../../src/contract/api.ts';
import { FILE_PROCEDURES } from '../../src/contract/service-file.ts';
import type { Service } from '../../src/service/service.ts';
import type { StoredFile } from '../../src/contract/tasks.ts';

export function withInlineFiles({ call, upload, download }: Omit<Client, 'listen'>) {
  return async (name: any, input: any, signal?: AbortSignal): Promise<any> => {
    if (FILE_PROCEDURES.includes(name)) {
      const { name: filename, mediaType, bytes } = await download(name, input);
      return { name: filename, mediaType, base64: (await buffer(bytes)).toString('base64') };
    }
    if (!input?.files?.length) return call(name, input, signal);
    const files = [];
    for (const { base64, ...rest } of input.files)
      files.push(
        base64 === undefined ? rest : { ...rest, ...(await upload([Buffer.from(base64, 'base64')])) },
      );
    return call(name, { ...input, files }, signal);
  };
}

/** The owner API of a service in this process. */
export function callsTo(service: Service, actor: Actor = { kind: 'owner' }) {
  return withInlineFiles({
    call: (name, input) => service.call(actor, name, input),
    upload: (bytes) => writeFile(service.createFile(actor), bytes),
    async download(name, input) {
      const file = (await service.call(actor, name, input)) as StoredFile;
      return { ...file, bytes: Readable.from(service.readFile(file)) };
    },
  });
}
