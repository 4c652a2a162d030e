import { QueryCache, QueryClient } from '@tanstack/react-query';
import { createContext, type ReactNode, use } from 'react';
import { messageOf, IntrayError } from '../../shared/errors.ts';
import { MINUTE } from '../../shared/clock.ts';
import { call } from './api.ts';
import { CommandRegistry } from './command-registry.ts';
import { Atom, useAtom } from './atom.ts';
import { Unsent } from './unsent.ts';
import { FIRST_VIEW, type Route, type View } from './view.ts';

export interface Toast {
  text: string;
  tone: 'plain' | 'error';
  canUndo: boolean;
}

interface UndoStep {
  token: Promise<string | null>;
  /** Restores the window's view after the service has undone the change. */
  restore: () => void;
}

const UNDO_STEPS_KEPT = 50;

/** The window's state (view, dialog, toast, query cache, undo stack) and the actions on it. */
export class UiController {
  readonly view = new Atom(FIRST_VIEW);
  readonly dialog = new Atom<ReactNode>(null);
  readonly toast = new Atom<Toast | null>(null);
  /** Times are shown relative to today, so a change of date redraws the list. */
  readonly today = new Atom(new Date().toDateString());
  readonly commands = new CommandRegistry(() => this.dialog.get() !== null);
  readonly queries = new QueryClient({
    defaultOptions: { queries: { networkMode: 'always', staleTime: Infinity, gcTime: MINUTE, retry: false } },
    queryCache: new QueryCache({
      onError: (error, { meta }) => {
        if (meta?.showsOwnError) return;
        // The reading pane says so itself when its task is gone.
        if (!(error instanceof IntrayError && error.code === 'task_not_found')) this.fail(error);
      },
    }),
  });
  readonly unsent = new Unsent(this.queries, (error) => this.fail(error));
  #undoSteps: UndoStep[] = [];

  show(change: Partial<View>): void {
    this.view.set({ ...this.view.get(), ...change });
  }

  go(route: Route, change: Partial<View> = {}): void {
    this.view.set({ ...FIRST_VIEW, filter: this.view.get().filter, route, ...change });
  }

  openTask(id: string): void {
    void this.attempt(async () => {
      const { bucket } = await call('tasks.get', { id });
      this.go(bucket, { taskId: id, picked: true, reading: true, filter: {} });
    });
  }

  open(dialog: ReactNode): void {
    this.dialog.set(dialog);
  }

  readonly close = (): void => this.dialog.set(null);

  say(text: string): void {
    this.toast.set({ text, tone: 'plain', canUndo: false });
  }

  fail(error: unknown): void {
    this.toast.set({ text: messageOf(error), tone: 'error', canUndo: false });
  }

  /** Runs work, and shows any error as a toast. */
  async attempt(work: () => Promise<unknown>): Promise<void> {
    await work().catch((error: unknown) => this.fail(error));
  }

  /** Runs the owner's change and shows its result at once, without waiting for the service's event. */
  act(change: () => Promise<unknown>, done?: string): void {
    void this.attempt(async () => {
      await change().finally(() => void this.refresh());
      if (done) this.say(done);
    });
  }

  refresh(): Promise<void> {
    return this.queries.invalidateQueries({ predicate: ({ meta }) => Boolean(meta?.topics.length) });
  }

  copy(text: string, what: string): void {
    void this.attempt(() => call('desktop.copy', { text }).then(() => this.say(`${what} copied`)));
  }

  /** Shows a change's result as a toast. Undo works from the start, even before the service has answered. */
  async offerUndo(
    change: Promise<{ text: string; undo: string | null }>,
    restore: () => void,
  ): Promise<void> {
    const token = change.then(
      ({ text, undo }) => {
        this.toast.set({ text, tone: 'plain', canUndo: undo !== null });
        return undo;
      },
      (error: unknown) => {
        this.fail(error);
        return null;
      },
    );
    const step = { token, restore };
    this.#undoSteps = [...this.#undoSteps.slice(1 - UNDO_STEPS_KEPT), step];
    if ((await token) === null) this.#undoSteps = this.#undoSteps.filter((other) => other !== step);
  }

  /** Undoes the change whose token is `named`, or else the latest one. */
  async undo(named?: string): Promise<void> {
    const tokens = await Promise.all(this.#undoSteps.map((step) => step.token));
    const step = this.#undoSteps[named ? tokens.indexOf(named) : this.#undoSteps.length - 1];
    this.#undoSteps = this.#undoSteps.filter((other) => other !== step);
    const token = named ?? (await step?.token);
    if (!token) return this.say('Nothing to undo');
    this.act(async () => {
      await call('undo.apply', { token });
      step?.restore();
    }, 'Undone');
  }
}

export const UiContext = createContext<UiController | null>(null);

export function useUi(): UiController {
  return use(UiContext)!;
}

export function useView(): View {
  return useAtom(useUi().view);
}
