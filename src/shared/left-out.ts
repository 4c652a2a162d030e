/** Why a reply to many tasks leaves one out, in words for the owner. */
export const LEFT_OUT_REASONS = {
  deleted: 'It has been deleted.',
  sent: 'You sent it.',
  finished: 'It has already been answered, or has ended.',
  local: 'It comes from an agent on this computer.',
  request: 'It is in Requests.',
  decision: 'It asks for a decision.',
  flagged: 'Screening has flagged it.',
  changed: 'It has changed since you saw it.',
} as const;

export type LeftOutReason = keyof typeof LEFT_OUT_REASONS;
