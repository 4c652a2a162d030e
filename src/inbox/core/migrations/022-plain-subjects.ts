import type Database from 'better-sqlite3';
import { LIMITS } from '../../../shared/limits.ts';
import { isMarkdown, withoutMarkup } from '../../../shared/markdown.ts';

const PREVIEW_CHARACTERS = 160;
const MARKUP = /[#*`>[~|]/;

const oneLine = (text: string, length: number): string =>
  text.replaceAll(/\s+/g, ' ').slice(0, length).toWellFormed().trim();

/** Takes the Markdown out of the subjects and previews that were stored with it. */
export function plainSubjects(db: Database.Database): void {
  const textsOf = (end: 'min' | 'max'): Database.Statement<[number], { text: string; mediaType: string }> =>
    db.prepare(
      `SELECT substr(ltrim(value ->> 'text', char(9, 10, 13, 32)), 1, ${4 * LIMITS.subjectCharacters}) AS text,
         coalesce(value ->> 'mediaType', '') AS mediaType
       FROM entries, json_each(message, '$.parts')
       WHERE seq = (SELECT ${end}(seq) FROM entries WHERE taskSeq = ? AND message NOT NULL) AND text NOT NULL`,
    );

  // This is several times as quick as SQLite's GLOB, over what may be a million tasks.
  db.function('mayHaveMarkup', (text: string) => Number(MARKUP.test(text)));
  const marked = db
    .prepare<[], { seq: number; subject: string; preview: string }>(
      'SELECT seq, subject, preview FROM tasks WHERE mayHaveMarkup(subject || preview)',
    )
    .all();

  function rewrite(
    column: 'subject' | 'preview',
    end: 'min' | 'max',
    summarise: (opening: string) => string,
  ): void {
    const texts = textsOf(end);
    const update = db.prepare(`UPDATE tasks SET ${column} = ? WHERE seq = ?`);
    for (const { seq, [column]: stored } of marked) {
      if (!MARKUP.test(stored)) continue;
      const parts = texts.all(seq);
      const opening = parts.map(({ text }) => text).join('\n\n');
      // A subject that the sender stated, or one that came from data, is not Markdown.
      if (!parts.every(isMarkdown) || summarise(opening).slice(0, 100) !== stored.slice(0, 100)) continue;
      update.run(summarise(withoutMarkup(opening)) || stored, seq);
    }
  }

  rewrite('subject', 'min', (opening) =>
    oneLine(/\S[^\r\n]*/.exec(opening)?.[0] ?? '', LIMITS.subjectCharacters),
  );
  rewrite('preview', 'max', (opening) => oneLine(opening, PREVIEW_CHARACTERS));
}
