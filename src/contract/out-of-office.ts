import { z } from 'zod';
import type { OutOfOffice } from '../a2a/model/out-of-office.ts';
import { LIMITS } from '../shared/limits.ts';
import { nothing, procedure } from './procedure.ts';

/** As the settings and the directory hold it. */
export const outOfOffice = z.object({
  until: z.number(),
  date: z.string(),
  text: z.string(),
  isPublic: z.boolean(),
}) satisfies z.ZodType<OutOfOffice>;

export interface OutOfOfficeStatus {
  /** Null when the owner is not away. */
  note: OutOfOffice | null;
  /** The relay has yet to confirm this note, or still gives out one that was turned off. */
  isRelayBehind: boolean;
}

export const outOfOfficeProcedures = {
  'outOfOffice.get': procedure('owner', nothing).returns<OutOfOfficeStatus>(),
  /** This and `outOfOffice.end` wait a moment for a connected relay to confirm. */
  'outOfOffice.set': procedure(
    'owner',
    z.object({
      until: z.int(),
      text: z
        .string()
        .overwrite((text) => text.replaceAll('\r\n', '\n').trim().toWellFormed())
        .max(
          LIMITS.outOfOfficeCharacters,
          `the note is limited to ${LIMITS.outOfOfficeCharacters} characters`,
        )
        .default(''),
      isPublic: z.boolean().default(false),
    }),
  ).returns<OutOfOfficeStatus>(),
  'outOfOffice.end': procedure('owner', nothing).returns<OutOfOfficeStatus>(),
};
