// The owner's recent actions that can be undone. They are kept in the service, so they outlive a window.
import { type Clock, MINUTE } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { newId } from './ids.ts';

const ACTIONS_KEPT = 50;

/** How to reverse what one action did to one task. */
export interface UndoStep {
  taskId: string;
  /** False once the task is gone, or has changed so that going back would be wrong. */
  isPossible(): boolean;
  reverse(tx: Transaction): void;
}

export interface Undo {
  /** Adds a committed step to the action that the token names. */
  add(token: string, step: UndoStep): void;
  /** Reverses the steps that are still possible, and returns their tasks' ids. Throws if there are none. */
  apply(tx: Transaction, token: string): string[];
}

export const newUndoToken = (): string => newId('undo');

export function createUndo(clock: Clock): Undo {
  const actions = new Map<string, { at: number; steps: UndoStep[] }>();

  return {
    add(token, step) {
      const action = actions.get(token) ?? { at: clock.now(), steps: [] };
      actions.set(token, action);
      action.steps.push(step);
      // A burst of actions must not push out an answer that is still in its undo window.
      for (const [oldest, { at }] of actions) {
        if (actions.size <= ACTIONS_KEPT || Math.abs(clock.now() - at) < MINUTE) break;
        actions.delete(oldest);
      }
    },
    apply(tx, token) {
      const steps = actions.get(token)?.steps.filter((step) => step.isPossible()) ?? [];
      if (steps.length === 0) throw new IntrayError('conflict', 'It is too late to undo that.');
      for (const step of steps) step.reverse(tx);
      tx.afterCommit(() => actions.delete(token));
      return steps.map((step) => step.taskId);
    },
  };
}
