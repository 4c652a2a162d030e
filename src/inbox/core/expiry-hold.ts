import type { Settings } from '../../contract/settings.ts';
import { DAY } from '../../shared/clock.ts';
import { LIMITS } from '../../shared/limits.ts';

const GRACE_MS = LIMITS.daysAfterReturn * DAY;

/** The time before which nothing expires for want of the owner. It is not known while they are out of office. */
export function expiryHeldUntil({ outOfOffice, backAt }: Settings): number {
  if (backAt !== null) return backAt + GRACE_MS;
  return outOfOffice ? Infinity : -Infinity;
}

/** The earliest that `expiryHeldUntil` will be, unless the owner comes back early. */
export function plannedExpiryHold({ outOfOffice, backAt }: Settings): number {
  return (backAt ?? outOfOffice?.until ?? -Infinity) + GRACE_MS;
}
