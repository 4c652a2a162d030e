import { extname } from 'node:path';

const LONGEST_NAME_BYTES = 200;
const LONGEST_EXTENSION = 16;

/** A sender's name for a file, as one visible file name that is legal on Linux, macOS and Windows. */
export function safeFileName(given: string): string {
  const name = (given.split(/[\\/]/).findLast((part) => part.trim()) ?? '')
    .slice(-4096)
    .toWellFormed()
    .normalize()
    // A direction override can show `gpj.exe` as `exe.jpg`.
    .replaceAll(/[\p{Cc}\p{Bidi_Control}]/gu, '')
    .replaceAll(/[<>:"|?*]/g, '_')
    .replaceAll(/\s+/g, ' ')
    .replaceAll(/^[. -]+|[. ]+$/g, '')
    .replace(/^(?=(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) ?(\.|$))/i, '_');
  if (Buffer.byteLength(name) <= LONGEST_NAME_BYTES) return name || 'file';

  const extension = extname(name).length <= LONGEST_EXTENSION ? extname(name) : '';
  const room = new Uint8Array(LONGEST_NAME_BYTES - Buffer.byteLength(extension));
  const stem = name.slice(0, new TextEncoder().encodeInto(name, room).read);
  return stem.replace(/[. ]*$/, '…') + extension;
}
