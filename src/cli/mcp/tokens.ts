// Sizes results in tokens, since hosts cut or refuse a long one.
import { harmlessJson } from '../terminal.ts';

/** Codex cuts the middle out at 10,000 tokens or, with a model that it does not know, at about 12,000 bytes. */
export const pageTokensFor = (hostName: string): number => (/codex/i.test(hostName) ? 3200 : 8000);

/** A Chinese character is about one token, and English takes fewer. */
const BYTES_PER_TOKEN = 3;

/** An estimate for a value in a result. A host may quote the result's JSON once more before it counts. */
export function tokensIn(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(harmlessJson(value))) / BYTES_PER_TOKEN;
}

/** Where the text from `start` on must end to fit in `tokens`. No character is cut in half. */
export function endOfFit(text: string, start: number, tokens: number): number {
  let length = Math.min(text.length - start, Math.floor(tokens * BYTES_PER_TOKEN));
  for (let used; (used = tokensIn(text.slice(start, start + length))) > tokens;)
    length = Math.floor((length * tokens) / used);
  const end = start + length;
  return (text.codePointAt(end - 1) ?? 0) > 0xff_ff ? end - 1 : end;
}

/** Asks again for fewer items while a page is too long, since only the service can make the next cursor. */
export async function fittingPage(
  pageTokens: number,
  limit: number,
  read: (limit: number) => Promise<{ tasks: object[] } | { contacts: object[] }>,
): Promise<object> {
  const page = await read(limit);
  const [tokens, count] = [tokensIn(page), ('tasks' in page ? page.tasks : page.contacts).length];
  if (tokens <= pageTokens || count <= 1) return page;
  return fittingPage(pageTokens, Math.max(1, Math.floor((count * pageTokens) / tokens)), read);
}
