// Schemas for handles, display names, labels and base URLs.
import { z } from 'zod';
import { nameKey } from '../shared/name-key.ts';
import { LIMITS } from '../shared/limits.ts';

/** A handle or an agent's slug, as people type it: `@Ana ` is `ana`. */
export const slug = z
  .string()
  .transform((rawInput) => rawInput.trim().replace(/^@/, '').toLowerCase())
  .pipe(
    z
      .string()
      .regex(
        /^[a-z0-9](?:[a-z0-9-]{0,30}[a-z0-9])?$/,
        'use 1 to 32 letters (a to z), digits and hyphens, with no hyphen first or last',
      ),
  );

export const displayName = z.string().trim().normalize().min(1).max(LIMITS.nameCharacters);

/** A label has no double quotes, so that a query can always name it. */
export const labelName = z
  .string()
  .transform((rawInput) => rawInput.replaceAll(/\s+/g, ' ').trim().normalize().toWellFormed())
  .pipe(
    z
      .string()
      .max(LIMITS.labelCharacters, {
        error: `a label is limited to ${LIMITS.labelCharacters} characters`,
        abort: true,
      })
      .refine((name) => nameKey(name) !== '', 'a label needs a name')
      .refine((name) => !/["“”„«»「」]/.test(nameKey(name)), 'a label cannot have double quotes in it')
      .refine(
        (name) => !/[\p{Cc}\p{Bidi_Control}]/u.test(name),
        'a label cannot have control characters in it',
      ),
  );

/** An http(s) URL with no last slash. `relay.example.org` means `https://relay.example.org`. */
export const baseUrl = z
  .string()
  .trim()
  .transform((rawInput) => (rawInput.includes('://') ? rawInput : `https://${rawInput}`))
  .transform((rawInput, context) => {
    const url = URL.parse(rawInput);
    if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search && !url.hash)
      return url.origin + url.pathname.replace(/\/+$/, '');
    context.addIssue('give an http or https address with no query, such as https://inbox.example.org');
    return z.NEVER;
  });
