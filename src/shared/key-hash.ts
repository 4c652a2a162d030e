import { hash } from 'node:crypto';

export const KEY_PREFIX = 'intray_';

/** How a key is stored and looked up. Keys are 256 random bits, so a slow hash would add nothing. */
export function hashKey(secret: string): string {
  return hash('sha256', secret, 'hex');
}
