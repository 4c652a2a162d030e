import type { Finding } from '../../contract/screening.ts';

/** `labels` are the message's file names and stated subject. */
export function screen(_body: string, _labels: readonly string[]): Finding[] {
  return [];
}
