import type { Draft } from '../../contract/drafts.ts';
import { readJson } from '../../shared/json.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { type Answer, checkAnswer, filePartsOf } from '../tasks/answers.ts';
import type { TaskRow } from '../tasks/rows.ts';
import type { TaskListener } from '../tasks/changes.ts';

/** What the `shown` column stores of a draft. Its files are read from `answer`. */
type Shown = Pick<Draft, 'kind' | 'text' | 'links' | 'data' | 'decided' | 'author' | 'notes' | 'isFollowUp'>;

type DraftedAnswer = Answer & Pick<Draft, 'notes'>;

export interface Drafts {
  taskListener: TaskListener;
  get(task: TaskRow): Draft | null;
  /** Reads the whole draft, with the references to its files. */
  readAnswer(draft: Draft): DraftedAnswer;
  /** `seenEntry` is the last entry that the author read, and defaults to the latest. A later message makes the draft stale. */
  save(tx: Transaction, task: TaskRow, answer: DraftedAnswer, seenEntry?: number): Draft;
  /** Stores the owner's edit under the same version, so that the draft can be sent again after an undo. */
  edit(tx: Transaction, draft: Draft, answer: DraftedAnswer): void;
  discard(tx: Transaction, task: TaskRow): void;
}

/** An SQL condition on `drafts`: the sender has written again since the draft. */
export const IS_STALE = `EXISTS (
  SELECT 1 FROM entries WHERE entries.taskSeq = drafts.taskSeq AND entries.seq > seenEntry AND side = 'them')`;

export function noDraft(task: TaskRow): IntrayError {
  return new IntrayError('not_found', `Task ${task.id} has no draft. It may have been sent or discarded.`);
}

function shownOf({ kind, text, links, data, decided, author, notes, isFollowUp }: DraftedAnswer): Shown {
  return { kind, text, links, data, decided, author, notes, isFollowUp };
}

export function createDrafts({ store, clock, changes, files, reclaimer }: TaskCore): Drafts {
  const { sql } = store;

  function get(task: TaskRow): Draft | null {
    const row = sql<{ version: number; savedAt: number; shown: string; attached: string; stale: number }>(
      `SELECT version, savedAt, shown, answer -> 'files' AS attached, ${IS_STALE} AS stale FROM drafts WHERE taskSeq = ? AND shown NOT NULL`,
    ).get(task.seq);
    if (!row) return null;
    const { shown, attached, stale, ...rest } = row;
    return {
      id: task.id,
      ...rest,
      ...(readJson(shown) as Shown),
      files: JSON.parse(attached) as Draft['files'],
      stale: stale === 1,
    };
  }

  return {
    taskListener: {
      inTransaction(tx, { before, task }) {
        if (!before?.hasDraft || task.hasDraft) return;
        files.keep(tx, ['draft', task.seq], []);
        tx.sql('DELETE FROM drafts WHERE taskSeq = ? AND shown NOT NULL').run(task.seq);
      },
    },
    get,
    readAnswer: ({ version }) =>
      readJson(
        sql<string>('SELECT answer FROM drafts WHERE version = ?').pluck().get(version) ?? '',
      ) as Answer,
    save(tx, task, answer, seenEntry = Number.MAX_SAFE_INTEGER) {
      checkAnswer(task, answer);
      files.keep(tx, ['draft', task.seq], filePartsOf(answer.files));
      const shown = shownOf(answer);
      tx.sql(
        `INSERT OR REPLACE INTO drafts (version, taskSeq, seenEntry, savedAt, shown, answer)
         SELECT NULL, :seq, min(max(seq), :seenEntry), :now, :shown, :answer FROM entries WHERE taskSeq = :seq`,
      ).run({
        seq: task.seq,
        seenEntry,
        now: clock.now(),
        shown: JSON.stringify(shown),
        answer: JSON.stringify(answer),
      });
      return get(changes.change(tx, task, { flags: { hasDraft: 1 } })) as Draft;
    },
    edit(tx, { version }, answer) {
      tx.sql('UPDATE drafts SET shown = ?, answer = ? WHERE version = ?').run(
        JSON.stringify(shownOf(answer)),
        JSON.stringify(answer),
        version,
      );
    },
    discard(tx, task) {
      if (!task.hasDraft) throw noDraft(task);
      // The emptied row stays, so that no agent is handed the task until the sender writes again.
      tx.sql('UPDATE drafts SET shown = NULL, answer = NULL WHERE taskSeq = ?').run(task.seq);
      changes.change(tx, task, { flags: { hasDraft: 0 } });
      tx.afterCommit(() => reclaimer.runBy(0));
    },
  };
}
