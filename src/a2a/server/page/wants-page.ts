import { presentedSecret } from '../auth/authenticate.ts';
import type { RequestHead } from '../http-types.ts';

/** Older Java sends this when a program names no type, and such a program wants the card. */
const JAVA_DEFAULT = 'text/html, image/gif, image/jpeg';

function qualityOf(accept: string, type: RegExp): number {
  const range = accept.split(',').find((each) => type.test(each));
  return range === undefined ? 0 : Number(/;\s*q=([\d.]+)/i.exec(range)?.[1] ?? 1);
}

/** Whether a request for the address itself prefers HTML to JSON, and shows no sign of being an A2A client. */
export function wantsPage({ headers }: Pick<RequestHead, 'headers'>): boolean {
  const { accept = '' } = headers;
  return (
    qualityOf(accept, /text\/html/i) > qualityOf(accept, /json/i) &&
    !accept.startsWith(JAVA_DEFAULT) &&
    headers['a2a-version'] === undefined &&
    presentedSecret(headers) === undefined
  );
}
