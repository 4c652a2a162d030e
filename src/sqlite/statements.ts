// Prepares each piece of SQL once, and keeps the statement for the next call.
import type Database from 'better-sqlite3';

/** A statement that only reads. `pluck` and `raw` give another statement, and leave this one as it was. */
export interface Query<Row> {
  get(...values: unknown[]): Row | undefined;
  all(...values: unknown[]): Row[];
  iterate(...values: unknown[]): IterableIterator<Row>;
  /** Each row is its first column's value. */
  pluck(): Query<Row>;
  /** Each row is an array. */
  raw(): Query<Row>;
}

export interface Statement<Row> extends Query<Row> {
  run(...values: unknown[]): Database.RunResult;
}

/**
 * SQLite looks at the value of a bare parameter in a LIMIT or an equality, and so plans the statement
 * afresh on every run, at five times the cost of a lookup. A unary plus hides it, and changes no value.
 */
function plannedOnce(source: string): string {
  return source.replaceAll(/'[^']*'|--.*|(\?|[:@]\w+)/g, (text, parameter) =>
    parameter ? `+${text}` : text,
  );
}

/** better-sqlite3's own `pluck` and `raw` change the statement, which every caller of the same SQL shares. */
function withRowFormats(prepare: () => Database.Statement): Statement<unknown> {
  const wrap = (statement: Database.Statement): Statement<unknown> => ({
    get: statement.get.bind(statement),
    all: statement.all.bind(statement),
    iterate: statement.iterate.bind(statement),
    run: statement.run.bind(statement),
    pluck: () => (plucked ??= wrap(prepare().pluck())),
    raw: () => (arrays ??= wrap(prepare().raw())),
  });
  let plucked: Statement<unknown> | undefined;
  let arrays: Statement<unknown> | undefined;
  return wrap(prepare());
}

/** Without `mayWrite`, SQL that writes is refused. The types cannot see that a `DELETE … RETURNING` does. */
export function createStatementCache(
  db: Database.Database,
  { mayWrite }: { mayWrite: boolean },
): <Row = unknown>(source: string) => Statement<Row> {
  const statements = new Map<string, Statement<unknown>>();

  function prepare(source: string): Database.Statement {
    const statement = db.prepare(plannedOnce(source));
    if (!mayWrite && !statement.readonly)
      throw new Error(`This SQL writes, so it needs a transaction: ${source}`);
    return statement;
  }

  return <Row>(source: string) => {
    let statement = statements.get(source);
    if (!statement) statements.set(source, (statement = withRowFormats(() => prepare(source))));
    return statement as Statement<Row>;
  };
}
