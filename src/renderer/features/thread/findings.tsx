import { ShieldAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Finding } from '../../../contract/screening.ts';
import type { TaskSummary } from '../../../contract/tasks.ts';
import { revealHidden } from '../../../shared/hidden-characters.ts';
import { Marked } from '../../ui/marked.tsx';
import { Callout } from '../../ui/status.tsx';
import styles from './entry.module.css';

/** Why screening flagged a message. */
export function Findings({ task, findings }: { task: TaskSummary; findings: Finding[] }): ReactNode {
  const reasons = new Set(
    findings.map(({ reason, fileName }) => (fileName ? `${revealHidden(fileName)}: ${reason}` : reason)),
  );
  return (
    <Callout tone={task.flagged ? 'warn' : 'neutral'} icon={ShieldAlert}>
      <strong>
        {task.flagged ? 'Flagged, and held from your local agents' : 'Screening flagged this message'}
      </strong>
      <ul className={styles.reasons}>
        {[...reasons].map((reason) => (
          <li key={reason}>{reason}</li>
        ))}
      </ul>
    </Callout>
  );
}

/** The text exactly as it was sent, since Markdown could hide the very passage that was flagged. */
export function MarkedBody({ body, findings }: { body: string; findings: Finding[] }): ReactNode {
  const marks: [number, number][] = [];
  for (const { start, end } of findings
    .filter((finding) => !finding.fileName)
    .toSorted((a, b) => a.start - b.start)) {
    const last = marks.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else marks.push([start, end]);
  }
  return (
    <p className={styles.marked}>
      <Marked text={body} marks={marks} show={revealHidden} />
    </p>
  );
}
