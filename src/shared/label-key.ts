import { fold } from './words.ts';

/** Two names are the same label if they differ only in case, accents or spacing. */
export const labelKey = (name: string): string => fold(name).replaceAll(/\s+/g, ' ').trim();
