import { type ReactNode, useDeferredValue } from 'react';
import { useApiKeepingPrevious } from '../../core/api.ts';
import { counted, formatBrief } from '../../core/format.ts';
import { nameOf } from '../../core/task-words.ts';
import styles from './rules.module.css';

function headline({ count, checked }: { count: number; checked: number }): string {
  if (checked === 0) return 'No task has come in yet to try it on.';
  return `It would have caught ${count === 0 ? 'none' : count.toLocaleString()} of the last ${counted(checked, 'task')}.`;
}

/** The recent tasks that a rule with this query would have caught. Its height is fixed, so typing moves no field. */
export function RulePreview({ match }: { match: string }): ReactNode {
  const preview = useApiKeepingPrevious('rules.preview', { match: useDeferredValue(match) });
  return (
    <section className={styles.preview} aria-label="Tasks that it would have caught" tabIndex={0}>
      <output>
        {match.trim() === ''
          ? 'Write it as you would a search, such as from:bo invoice.'
          : preview && (preview.problem ?? preview.warning ?? headline(preview))}
      </output>
      <ul>
        {preview?.items.map(({ id, contact, subject, createdAt }) => (
          <li key={id}>
            <bdi>{nameOf(contact)}</bdi>
            <bdi>{subject}</bdi>
            <time>{formatBrief(createdAt)}</time>
          </li>
        ))}
      </ul>
    </section>
  );
}
