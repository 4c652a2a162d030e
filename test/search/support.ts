import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import { eventually } from '../support/service.ts';

/** Returns the task's id. */
export const send = async (caller, text: string, fields = {}) =>
  (await caller.send(text, fields, { returnImmediately: true })).id;

export const subjects = async (call, query: string) =>
  (await call('search.tasks', { query, limit: 1000 })).items.map((hit) => hit.subject);

export const marked = ({ passage }) => passage.marks.map(([start, end]) => passage.text.slice(start, end));

export function peek(path: string, sql: string) {
  const db = new Database(path, { readonly: true });
  try {
    return db.prepare(sql).pluck().get();
  } finally {
    db.close();
  }
}

export const indexFile = (home: string) => join(home, 'inbox.db-search');

/** Waits until the index is up to date. */
export async function indexed({ home, clock }) {
  const inbox = join(home, 'inbox.db');
  clock.advance(2000);
  await eventually(() => {
    expect(peek(inbox, 'SELECT count(*) FROM unforgotten')).toBe(0);
    expect(peek(indexFile(home), 'SELECT coalesce(max(lastSeq), 0) FROM shards')).toBeGreaterThanOrEqual(
      peek(inbox, 'SELECT coalesce(max(seq), 0) FROM entries WHERE message NOT NULL') as number,
    );
  });
}
