import { DAY } from '../../shared/clock.ts';
import type { RequestGroup } from '../../contract/triage.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Change } from '../tasks/changes.ts';
import { taskById, type TaskRow } from '../tasks/rows.ts';
import { readSummary } from '../tasks/views.ts';

interface RequestRow {
  id: string;
  contactId: string;
  flagged: number;
  hasFiles: number;
  subject: string;
  preview: string;
}

/** The words of a text, without what a mail merge varies: case, accents, punctuation, links and anything with a digit. */
function gist(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replaceAll(/\p{M}|\S+(?::\/\/|@)\S+/gu, '')
    .split(/[^\p{L}\p{N}]+/u)
    .map((word) => (/^[\da-z]+$/.test(word) && /\d/.test(word) ? '' : word.replaceAll(/\d/g, '')))
    .join('')
    .slice(0, 80);
}

/** Requests, newest first, with near-identical ones from one sender together. A flagged one never hides among clean ones. */
export function groupRequests(store: Reader, agentIds: readonly string[]): RequestGroup[] {
  const rows = store
    .sql<RequestRow>(
      `SELECT id, contactId, flagged, hasFiles, subject, preview FROM tasks
       WHERE agentId IN (SELECT value FROM json_each(?)) AND bucket = 'requests'
         AND seq NOT IN (SELECT taskSeq FROM pendingAnswers)
       ORDER BY updatedAt DESC, seq DESC`,
    )
    .all(JSON.stringify(agentIds));
  const groups = Map.groupBy(rows, (row) =>
    [row.contactId, row.flagged, row.hasFiles, gist(row.subject), gist(row.preview) || row.preview].join(' '),
  );
  return [...groups.values()].flatMap((members) => {
    const newest = members[0] && taskById(store, members[0].id);
    return newest ? { task: readSummary(store, newest), ids: members.map((member) => member.id) } : [];
  });
}

/** Moves a task to Requests, where tasks expire sooner. If under a day would be left, its time starts again. */
export function quarantineChange({ clock, settings }: TaskCore, task: TaskRow): Change {
  const daysLeft = settings.get().requestDays - (clock.now() - task.updatedAt) / DAY;
  return { filing: 'requests', flags: daysLeft < 1 ? { updatedAt: clock.now() } : {} };
}
