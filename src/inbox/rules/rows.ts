import type { RuleSettings } from '../../contract/rules.ts';
import { IntrayError } from '../../shared/errors.ts';
import { nameKey } from '../../shared/name-key.ts';
import { ruleTitle } from '../../shared/rule-title.ts';
import { fold } from '../../shared/words.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';

export interface StoredRule extends RuleSettings {
  id: string;
  position: number;
}

/** In the order in which they run. */
export function listRules({ sql }: Reader): StoredRule[] {
  return sql<{ id: string; position: number; settings: string }>('SELECT * FROM rules ORDER BY position')
    .all()
    .map(({ settings, ...row }) => ({ ...row, ...(JSON.parse(settings) as RuleSettings) }));
}

/** Finds a rule by its id, or by a title that only one rule has. */
export function findRule(store: Reader, idOrTitle: string): StoredRule {
  const wanted = fold(idOrTitle);
  const found = listRules(store).filter((rule) => rule.id === wanted || fold(ruleTitle(rule)) === wanted);
  if (found.length > 1)
    throw new IntrayError(
      'conflict',
      `Several rules are called “${idOrTitle}”. Use one of these ids: ${found.map(({ id }) => id).join(', ')}.`,
    );
  if (!found[0])
    throw new IntrayError('not_found', 'There is no such rule.', {
      hint: `“${idOrTitle}” is not one of the ids or names that \`intray rules list\` shows.`,
    });
  return found[0];
}

export function withoutRepeats(labels: readonly string[]): string[] {
  return [...Map.groupBy(labels, nameKey).values()].map(([first]) => first!);
}

export function saveRule(tx: Transaction, { id, position, ...settings }: StoredRule): void {
  tx.sql('REPLACE INTO rules (id, position, settings) VALUES (?, ?, ?)').run(
    id,
    position,
    JSON.stringify(settings),
  );
}

export function saveOrder(tx: Transaction, rules: readonly StoredRule[]): void {
  for (const [index, { id }] of rules.entries())
    tx.sql('UPDATE rules SET position = ? WHERE id = ?').run(index + 1, id);
}
