import type { ReactNode } from 'react';
import { revealHidden } from '../../../shared/hidden-characters.ts';
import styles from './given-notes.module.css';

const LISTED_AT_ONCE = 3;

/** The notes that a responder was given for its draft. */
export function GivenNotes({ names = [] }: { names: string[] | undefined }): ReactNode {
  if (names.length === 0) return null;
  const list = revealHidden(names.join(', '));
  if (names.length <= LISTED_AT_ONCE) return <p className={styles.notes}>Given your notes: {list}</p>;
  return (
    <details className={styles.notes}>
      <summary>Given {names.length} of your notes</summary>
      {list}
    </details>
  );
}
