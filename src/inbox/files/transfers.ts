// How the window, the CLI and MCP move a file's bytes. The owner API's procedures carry only references.
import type { Actor } from '../../contract/api.ts';
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { FileWriter } from '../../a2a/model/files.ts';
import type { Files } from './file-store.ts';
import { sessionOf } from '../core/actors.ts';

/** Begins a file that its actor will attach to a message. */
export function createAttachment(files: Files, actor: Actor): FileWriter {
  const writer = files.create(sessionOf(actor));
  let size = 0;
  return {
    ...writer,
    async write(bytes) {
      if ((size += bytes.length) <= LIMITS.attachmentBytes) return writer.write(bytes);
      throw new IntrayError(
        'too_large',
        `The limit for attachments is ${formatBytes(LIMITS.attachmentBytes)}. Send a link instead.`,
        { field: 'files' },
      );
    },
  };
}
