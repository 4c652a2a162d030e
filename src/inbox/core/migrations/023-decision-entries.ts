import type Database from 'better-sqlite3';
import type { Message } from '../../../a2a/model/a2a-types.ts';
import { asksForDecision } from '../../../a2a/model/decisions/decision.ts';
import { readJson } from '../../../shared/json.ts';

export function decisionEntries(db: Database.Database): void {
  db.function('asksForDecision', (json: string) =>
    Number(asksForDecision((readJson(json) as Message).parts)),
  );
  db.exec(`
-- The contact's latest message that asks for a decision, so that finding it never means reading a large task whole.
CREATE TABLE decisionEntries (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  entrySeq INTEGER NOT NULL
) STRICT;
INSERT INTO decisionEntries
  SELECT taskSeq, max(seq) FROM entries
  WHERE taskSeq IN (SELECT seq FROM tasks WHERE state NOT IN ('completed', 'failed', 'canceled', 'rejected'))
    AND iif(side = 'them' AND instr(message, '"data":'), asksForDecision(message), 0)
  GROUP BY taskSeq;
`);
}
