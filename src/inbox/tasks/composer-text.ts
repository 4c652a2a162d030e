// Stores what the owner has written in a composer and not yet sent.
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { BLANK, isBlank, mergeWriting, writingOf } from '../../contract/merge-writing.ts';
import type { Content, DraftSource } from '../../contract/tasks.ts';
import type { Writing } from '../../contract/writing.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import type { Files } from '../files/file-store.ts';
import { type Answer, filePartsOf } from './answers.ts';
import type { TaskListener } from './changes.ts';
import { taskById } from './rows.ts';
import type { TaskCore } from './task-core.ts';

interface UnsentRow {
  seq: number;
  id: string;
  isReturned: number;
  writing: string;
}

const parse = ({ seq, isReturned, writing }: UnsentRow): Writing => ({
  ...BLANK,
  ...(JSON.parse(writing) as Partial<Writing>),
  lastReturned: isReturned ? seq : 0,
});

/** A composer shows the answers that came back, and then what its screen saved. */
function merged(rows: UnsentRow[]): Writing | null {
  const [own, ...returned] = rows.toSorted((a, b) => a.isReturned - b.isReturned || a.seq - b.seq).map(parse);
  return own ? returned.reduce((sum, each) => mergeWriting(each, sum), own) : null;
}

function readWriting({ sql }: Reader, id: string, screen: string): Writing | null {
  return merged(sql<UnsentRow>('SELECT * FROM unsent WHERE id = ? AND screen = ?').all(id, screen));
}

function insert(tx: Transaction, id: string, screen: string, isReturned: boolean, writing: Writing): void {
  tx.sql('INSERT INTO unsent (id, screen, isReturned, writing) VALUES (?, ?, ?, ?)').run(
    id,
    screen,
    Number(isReturned),
    JSON.stringify(writing),
  );
}

/** Keeps the files that any screen has attached. One that is already gone must not stop the text from being saved. */
function keepFiles(tx: Transaction, files: Files, id: string): void {
  const rows = tx.sql<UnsentRow>('SELECT * FROM unsent WHERE id = ?').all(id);
  const isStored = tx.sql('SELECT 1 FROM files WHERE id = ? AND size = ?');
  const attached = rows
    .flatMap((row) => parse(row).files)
    .filter(({ file, size }) => isStored.get(file, size));
  files.keep(
    tx,
    ['composer', tx.sql<number>('SELECT seq FROM tasks WHERE id = ?').pluck().get(id) ?? null],
    filePartsOf(attached),
  );
}

/** Who wrote an answer that the owner sends from a composer, and what is needed to put it back there. */
export function typedOn(
  screen: string,
  draft: DraftSource | undefined,
): Omit<Answer, keyof Content | 'kind'> {
  return {
    author: 'owner',
    isTyped: true,
    screen,
    ...(draft && { draft, author: draft.author, approvedBy: 'owner' }),
  };
}

/** Puts an answer back in the composer that it came from, before anything that has been written there since. */
export function restoreComposerText(
  tx: Transaction,
  { files, ownerEvents }: Pick<TaskCore, 'files' | 'ownerEvents'>,
  id: string,
  answer: Answer,
): void {
  const writing = { ...writingOf(answer), draft: answer.draft ? { ...answer.draft, isEditing: true } : null };
  if (isBlank(writing)) return;
  insert(tx, id, answer.screen ?? 'desktop', true, writing);
  keepFiles(tx, files, id);
  tx.afterCommit(() => ownerEvents.changed('unsent'));
}

/** The text of a draft as the owner last edited it, on any screen. */
export function editOfDraft({ sql }: Reader, id: string, version: number): string | undefined {
  return sql<string>(
    `SELECT writing ->> 'text' FROM unsent
     WHERE id = ? AND writing ->> '$.draft.version' = ? AND writing ->> '$.draft.isEditing' ORDER BY seq DESC`,
  )
    .pluck()
    .get(id, version);
}

/** A card's edits outlast its answer's undo window, and go when the task ends. */
export const cardCleanup: TaskListener = {
  inTransaction(tx, { before, task }) {
    if (!before || !isTerminal(task.state)) return;
    for (const row of tx.sql<UnsentRow>('SELECT * FROM unsent WHERE id = ?').all(task.id))
      if (isBlank(parse(row))) tx.sql('DELETE FROM unsent WHERE seq = ?').run(row.seq);
  },
};

export function composerTextHandlers({ store, files }: TaskCore): Handlers<`composer.${string}`> {
  return {
    'composer.list'({ screen }) {
      const rows = store.sql<UnsentRow>('SELECT * FROM unsent WHERE screen = ?').all(screen);
      return Object.fromEntries(
        [...Map.groupBy(rows, ({ id }) => id)].map(([id, own]) => [id, merged(own)!]),
      );
    },
    'composer.get': ({ id, screen }) => readWriting(store, id, screen),
    'composer.save': ({ id, screen, ...writing }) =>
      store.write((tx) => {
        tx.sql('DELETE FROM unsent WHERE id = ? AND screen = ? AND (NOT isReturned OR seq <= ?)').run(
          id,
          screen,
          writing.lastReturned,
        );
        // A composer may save once more after its task was deleted.
        const task = taskById(store, id);
        if (id !== 'compose' && !task) return null;
        const hasCard = writing.card && task && !isTerminal(task.state);
        if (!isBlank(writing) || writing.recipient?.to || writing.recipient?.subject || hasCard)
          insert(tx, id, screen, false, writing);
        keepFiles(tx, files, id);
        return readWriting(store, id, screen);
      }),
  };
}
