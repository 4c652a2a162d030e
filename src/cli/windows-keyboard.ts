import { fstatSync, openSync } from 'node:fs';
import { ReadStream } from 'node:tty';

/** Electron on Windows joins the console for output only. This makes it the input too, unless that is a pipe or a file. */
export function attachWindowsKeyboard(): void {
  if (process.platform !== 'win32' || !process.versions.electron || !process.stderr.isTTY) return;
  if (!fstatSync(0).isCharacterDevice()) return;
  let keyboard: ReadStream | undefined;
  Object.defineProperty(process, 'stdin', {
    // Turning off the echo needs the right to write.
    get: () => (keyboard ??= new ReadStream(openSync(String.raw`\\.\CONIN$`, 'r+'))),
  });
}
