import type { NewKey } from '../contract/contacts.ts';
import { keyBlockFor } from '../shared/key-block.ts';
import { LIMITS } from '../shared/limits.ts';
import { isLoopback } from '../shared/loopback.ts';
import { SECOND } from '../shared/clock.ts';
import { duration, wholeNumber } from './values.ts';

/** What a contact may do, as `keys create` and `contacts set` both take it. */
export const contactLimitOptions = {
  sendsPerMinute: { value: 'N', help: `0 is no limit (at first ${LIMITS.sendsPerMinute})` },
  readsPerMinute: { value: 'N', help: `0 is no limit (at first ${LIMITS.readsPerMinute})` },
  wait: { value: 'TIME', help: 'how long a blocking send waits for your answer, such as 30s' },
} as const;

interface ContactLimits {
  sendsPerMinute: number | undefined;
  readsPerMinute: number | undefined;
  waitSeconds: number | undefined;
}

export function readContactLimits(
  options: Record<keyof typeof contactLimitOptions, string | undefined>,
): ContactLimits {
  const waitMs = duration('--wait', options.wait);
  return {
    sendsPerMinute: wholeNumber('--sends-per-minute', options.sendsPerMinute),
    readsPerMinute: wholeNumber('--reads-per-minute', options.readsPerMinute),
    waitSeconds: waitMs && waitMs / SECOND,
  };
}

export function newKeyText({ name, address, key }: NewKey): string {
  const reach =
    address.startsWith('http:') && isLoopback(new URL(address).hostname)
      ? '\nThe address works on this computer only. `intray connect` gets you a public one.'
      : '';
  return `The key is shown only this once. Give ${name} everything below the line.${reach}\n\n${'─'.repeat(72)}\n${keyBlockFor(address, key).trimEnd()}`;
}
