import { join } from 'node:path';
import { app } from 'electron';

/** A file that ships with the app, by its path in the repository. */
export function appFile(path: string): string {
  return join(app.getAppPath(), path);
}
