import type Database from 'better-sqlite3';
import { LIMITS } from '../../../shared/limits.ts';
import { isMarkdown, withoutMarkup } from '../../../shared/markdown.ts';

const PREVIEW_CHARACTERS = 160;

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

  function rewrite(column: string, end: 'min' | 'max', summarise: (opening: string) => string): void {
    const texts = textsOf(end);
    const update = db.prepare(`UPDATE tasks SET ${column} = ? WHERE seq = ?`);
    const marked = db.prepare<[], [number, string]>(
      `SELECT seq, ${column} FROM tasks WHERE ${column} GLOB '*[#*\`>[~|]*'`,
    );
    for (const [seq, stored] of marked.raw().all()) {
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
