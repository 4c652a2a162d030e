// The A2A extension by which two inboxes give each other keys. docs/introductions.md specifies it.
import { z } from 'zod';

export const INTRODUCTIONS_EXTENSION = 'urn:intray:introductions:v1';

const nonce = z.string().regex(/^[\w-]{22,128}$/, 'give 22 to 128 letters, digits, - and _');

/** Only one spelling is taken, so that addresses can be compared as text. */
const address = z
  .string()
  .max(300)
  .refine((given) => {
    const url = URL.parse(given);
    return (
      url && /^https?:$/.test(url.protocol) && given === url.origin + url.pathname && given.endsWith('/')
    );
  }, 'give a normalised http or https URL that ends in / and has no query');

/** Asks to connect. With no `from`, only the asker will be able to write. */
export const introductionRequest = z.object({
  nonce,
  from: address.optional(),
  handle: z
    .string()
    .regex(/^[a-z\d-]{1,32}$/)
    .optional(),
  invitation: nonce.optional(),
});

/** Returns the other side's nonce as `proof`, and brings a key once that side has returned this one's. */
export const introductionAnswer = z.object({
  nonce,
  from: address,
  proof: nonce,
  key: z
    .string()
    .regex(/^[!-~]{1,256}$/)
    .optional(),
});

/** Ends both directions. The key that it comes with says whose connection is meant. */
export const endNotice = z.object({ ended: z.literal(true) });

export type IntroductionRequest = z.infer<typeof introductionRequest>;
export type IntroductionAnswer = z.infer<typeof introductionAnswer>;
export type IntroductionMessage = IntroductionRequest | IntroductionAnswer | z.infer<typeof endNotice>;

/** The data part in the status of a request that was accepted. */
export const ACCEPTED = { [INTRODUCTIONS_EXTENSION]: 'accepted' };

export const UNKNOWN_INVITATION =
  'This invitation has been used, withdrawn or has expired. Ask for a new one.';
export const UNKNOWN_PROOF = 'This inbox has no such introduction under way.';
