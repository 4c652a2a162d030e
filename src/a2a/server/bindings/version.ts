import { IntrayError } from '../../../shared/errors.ts';
import type { ProtocolVersion } from '../../model/a2a-types.ts';
import type { RequestHead } from '../http-types.ts';
import type { Route } from '../routes.ts';

export type Version = ProtocolVersion | 'absent' | 'unknown';

export function versionOf({ headers }: RequestHead, { query }: Route): Version {
  const named = (headers['a2a-version'] ?? query?.get('A2A-Version') ?? query?.get('a2a-version'))?.trim();
  if (!named) return 'absent';
  return (/^(1\.0|0\.3)(?:\.\d+)?$/.exec(named)?.[1] as ProtocolVersion | undefined) ?? 'unknown';
}

export function checkVersion(version: Version): void {
  if (version === 'unknown')
    throw new IntrayError(
      'version_not_supported',
      'That A2A-Version is not supported. Send 1.0 or 0.3, or leave it out.',
    );
}
