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

export function peek(home: string, sql: string) {
  const db = new Database(join(home, 'inbox.db'), { readonly: true });
  try {
    return db.prepare(sql).pluck().get();
  } finally {
    db.close();
  }
}

const BEHIND = `SELECT (SELECT count(*) FROM searchShards WHERE stale OR indexedTo < lastSeq)
  + (SELECT count(*) FROM entries WHERE seq > (SELECT coalesce(max(lastSeq), 0) FROM searchShards))`;

/** Waits until the index is up to date. */
export async function indexed({ home, clock }) {
  clock.advance(2000);
  await eventually(() => expect(peek(home, BEHIND)).toBe(0));
}
