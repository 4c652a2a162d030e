/** Why screening flagged a message. */
export interface Finding {
  kind: 'instruction' | 'secret-request' | 'hidden-text' | 'misleading-link';
  /** One sentence for the owner. */
  reason: string;
  /** The passage, as UTF-16 offsets into the entry's body, or into `fileName` when that is set. */
  start: number;
  end: number;
  fileName?: string;
}
