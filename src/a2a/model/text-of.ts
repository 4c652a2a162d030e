import type { AnyPart } from './a2a-types.ts';

/** The text parts, each as a paragraph. */
export const textOf = (parts: readonly AnyPart[]): string =>
  parts.flatMap((part) => ('text' in part ? part.text : [])).join('\n\n');
