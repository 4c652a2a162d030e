/** For an owner whose relay has not confirmed that they are away, or that they are back. */
export function relayBehindText(isAway: boolean): string {
  return isAway
    ? 'Your relay does not have this yet, so callers will not be told. Keep Intray running until it connects.'
    : 'Your relay still tells callers that you are away. Keep Intray running until it connects.';
}
