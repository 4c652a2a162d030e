// What Z takes back. Each screen keeps its own, so Z never undoes what was done in the CLI or on another screen.
import type { View } from './view.ts';

export type Place = Pick<View, 'route' | 'query' | 'filter' | 'taskId' | 'reading'>;

export interface UndoStep {
  token: string;
  /** Where the owner was when they acted. */
  place: Place;
}

const STEPS_KEPT = 50;
const STORAGE_KEY = 'undo';

/** The latest unbroken run of actions that can be undone. It is kept in `localStorage`, so it outlives a reload. */
export class UndoHistory {
  /** Changes are recorded in the order in which the owner made them, whichever the service answers first. */
  #queue: Promise<unknown> = Promise.resolve();

  /** Null is an action that failed or is final. It ends the run, so that Z cannot reach past it. */
  record(action: Promise<UndoStep | null> | null): void {
    void this.#update(async (steps) => {
      const step = await action;
      return step ? [...steps.slice(1 - STEPS_KEPT), step] : [];
    });
  }

  /** Removes and returns the step with this token, or else the latest. */
  async take(token?: string): Promise<UndoStep | undefined> {
    let taken: UndoStep | undefined;
    await this.#update((steps) => {
      taken = steps.findLast((step) => step.token === (token ?? step.token));
      return steps.filter((step) => step !== taken);
    });
    return taken;
  }

  #update(change: (steps: UndoStep[]) => UndoStep[] | Promise<UndoStep[]>): Promise<unknown> {
    this.#queue = this.#queue.then(async () => {
      const steps = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? '[]') as UndoStep[];
      localStorage.setItem(STORAGE_KEY, JSON.stringify(await change(steps)));
    });
    return this.#queue;
  }
}
