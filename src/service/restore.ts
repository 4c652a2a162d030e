import { Refusal } from '../contract/refusal.ts';

export interface RestoreOptions {
  home: string;
  path: string;
  passphrase: string;
  replace: boolean;
  onProgress?: (done: number, total: number) => void;
}

/** Call it while no service runs on `home`. */
export function restoreInbox(_options: RestoreOptions): Promise<void> {
  return Promise.reject(new Refusal('unsupported_operation', 'This build cannot restore yet.'));
}
