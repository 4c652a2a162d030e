import { fold } from './words.ts';

/** Two names, as of a label, are the same if they differ only in case, accents, spacing or the shape of an apostrophe. */
export const nameKey = (name: string): string =>
  fold(name).replaceAll(/[‘’ʼ]/g, "'").replaceAll(/\s+/g, ' ').trim();
