// Says in the owner's words why a caller was turned away.
import type { RejectedRequest } from '../../a2a/backend.ts';
import { type ErrorCode, type RefusalCause, withoutIds } from '../../shared/errors.ts';
import { formatBytes, formatCount, LIMITS } from '../../shared/limits.ts';

const REASON_CHARACTERS = 500;

const REASONS: Record<Exclude<RefusalCause, 'private_webhook'>, string> = {
  no_key: 'They had no key, and this agent takes tasks only from contacts.',
  door_closed: 'They had no key, and you had closed the door to strangers.',
  agent_closed: 'You had closed this agent to new tasks.',
  private_card: 'They had no key, and asked for a card that this agent shows only to key holders.',
  unknown_key: 'Their key is not one of yours. It may have been cut short, or be for another inbox.',
  bad_token: 'Their token had expired, or was not signed by this inbox.',
  revoked_key: 'Their key was revoked.',
  expired_key: 'Their key had expired.',
  blocked: 'You had blocked them.',
  wrong_address: 'They used their key at an address that it is not for.',
  send_rate: 'They went over their limit of sends a minute.',
  read_rate: 'They went over their limit of reads a minute.',
  requests_full: `They already had all that may wait in Requests: ${formatCount(LIMITS.pendingRequests)} tasks or ${formatBytes(LIMITS.pendingRequestBytes)}, or half of that for strangers at one network address.`,
  long_text: `Their text was over the limit of ${formatCount(LIMITS.textCharacters)} characters a message. They were told to send it as a file.`,
};

/** Errors with no typed cause that only the caller can mend, and whose message is addressed to the caller. */
const CALLERS_FAULTS: Partial<Record<ErrorCode, string>> = {
  too_large: 'Their request was too large.',
  rate_limited: 'They asked for too much at once.',
  quota_exceeded: 'They had used up a quota.',
  parse_error: 'Their request could not be read.',
  invalid_request: 'Their request was not valid A2A.',
  invalid_params: 'Their request was not valid A2A.',
  unsupported_media_type: 'Their request could not be read.',
  version_not_supported: 'They use a version of A2A that Intray does not speak.',
};

export function reasonFor(cause: RefusalCause | null, { error, atRelay }: RejectedRequest): string {
  const { code, messageWithoutHint } = error;
  if (cause !== null && cause !== 'private_webhook') return REASONS[cause];
  const told = withoutIds(messageWithoutHint).slice(0, REASON_CHARACTERS);
  const summary = cause ? 'Their webhook is at a host that you have not allowed.' : CALLERS_FAULTS[code];
  if (atRelay) return summary ?? 'Their request was not valid.';
  return summary ? `${summary} They were told: “${told}”` : told;
}
