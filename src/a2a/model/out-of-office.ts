// What the laptop, the relay and the outbox agree on about an owner who is out of office.
import type { Part } from './a2a-types.ts';

/** The key in the metadata of the receipt's part that carries the note. */
export const OUT_OF_OFFICE = 'urn:intray:out-of-office';

export interface OutOfOffice {
  until: number;
  /** `until` in words, in the owner's time zone. */
  date: string;
  text: string;
  /** Strangers see it too, and so it is on the address's page. */
  isPublic: boolean;
}

/** The note that a caller may see at this time. To a stranger, even the date would tell that the owner is gone. */
export function visibleNote(
  note: OutOfOffice | undefined,
  { at, isStranger }: { at: number; isStranger: boolean },
): OutOfOffice | undefined {
  return note && at < note.until && (note.isPublic || !isStranger) ? note : undefined;
}

export function outOfOfficePart({ until, date, text }: OutOfOffice): Part {
  return {
    text: `The owner is away until ${date}.${text && `\n\n${text}`}`,
    metadata: { [OUT_OF_OFFICE]: { until: new Date(until).toISOString() } },
  };
}
