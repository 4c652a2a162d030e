import { appendFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { MB } from '../shared/limits.ts';
import type { Log } from '../shared/log.ts';

const LOG_BYTES = 4 * MB;

/** JSON lines in `intray.log`. A full one becomes `intray.log.old`, so the two together stay bounded. */
export function fileLog(home: string): Log {
  const path = join(home, 'intray.log');
  return pino(
    { base: null },
    {
      write(line) {
        try {
          if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > LOG_BYTES)
            renameSync(path, `${path}.old`);
          appendFileSync(path, line, { mode: 0o600 });
        } catch {
          // The fault being logged is often a full disk, which must not become a second one.
        }
      },
    },
  );
}
