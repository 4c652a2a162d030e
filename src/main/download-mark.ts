import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';

/** Marks a sender's file as a browser marks a download, so that Gatekeeper, SmartScreen and Office check it before it runs. */
export async function markAsDownloaded(path: string): Promise<void> {
  try {
    if (process.platform === 'win32')
      await writeFile(`${path}:Zone.Identifier`, '[ZoneTransfer]\r\nZoneId=3\r\n');
    if (process.platform === 'darwin') {
      const mark = `0081;${Math.floor(Date.now() / 1000).toString(16)};Intray;`;
      await promisify(execFile)('/usr/bin/xattr', ['-w', 'com.apple.quarantine', mark, path]);
    }
  } catch {
    // Some file systems, such as a memory stick's, have no place for the mark. The file itself is saved.
  }
}
