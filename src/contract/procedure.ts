// How an owner API procedure is declared, and the input and result shapes that many share.
import { z } from 'zod';

/**
 * Which local agents may call a procedure. `device-rights.ts` says whether a paired device may.
 * - `owner`: none.
 * - `read`, `draft`, `send`: a local agent that holds that right on the task named by the input's `id`.
 * - `scoped`: any local agent; the handler keeps to what that agent's grants cover.
 */
export type Access = 'owner' | 'read' | 'draft' | 'send' | 'scoped';

export interface Procedure<Input extends z.ZodType = z.ZodType, Output = unknown> {
  access: Access;
  input: Input;
  /** Exists only to carry the result's type, and has no value at run time. */
  output?: Output;
}

export function procedure<Input extends z.ZodType>(
  access: Access,
  input: Input,
): { returns<Output = null>(): Procedure<Input, Output> } {
  return { returns: () => ({ access, input }) };
}

export const nothing = z.object({});

/** Ids are pasted, so the spaces around one are dropped. */
export const id = z.string().trim().min(1).max(256);
export const byId = z.object({ id });

/** How long a local agent waits, or holds a lease. */
export const waitSeconds = z.int().min(0).max(3600);

/** Delays an answer until the undo window has passed. */
export const undoable = z.boolean().default(false);

export interface Page<Item> {
  items: Item[];
  /** Pass as `cursor` for the next page; null on the last. */
  next: string | null;
}

/** A token to pass to `undo.apply`; null when nothing changed or the change is final. */
export interface Undoable {
  undo: string | null;
  count: number;
  /** How many tasks were left out because they had changed since they were seen. */
  stale?: number;
}
