import { QueryCache, QueryClient } from '@tanstack/react-query';
import { createContext, type ReactNode, use } from 'react';
import { flushSync } from 'react-dom';
import { messageOf, IntrayError } from '../../shared/errors.ts';
import { MINUTE } from '../../shared/clock.ts';
import { call } from './api.ts';
import { CommandRegistry } from './command-registry.ts';
import { Atom, useAtom } from './atom.ts';
import { mayBeSlow } from './live.ts';
import { type Place, UndoHistory } from './undo-history.ts';
import { Unsent } from './unsent.ts';
import { FIRST_VIEW, type Route, type View } from './view.ts';
import { isNarrow } from './viewport.ts';

export interface Toast {
  text: string;
  tone: 'plain' | 'error';
  canUndo: boolean;
  /** A task that the text is about, which the toast offers to open. */
  taskId?: string | undefined;
}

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
  readonly unsent = new Unsent((error) => this.fail(error));
  readonly undoHistory = new UndoHistory();
  #opener: Element | null = null;
  /** Where search was opened from, and where closing it returns to. */
  #beforeSearch = FIRST_VIEW;

  show(change: Partial<View>): void {
    this.view.set({ ...this.view.get(), ...change });
  }

  go(route: Route, change: Partial<View> = {}): void {
    const before = this.view.get();
    if (before.route !== 'search') this.#beforeSearch = before;
    this.view.set({ ...FIRST_VIEW, filter: { ...before.filter, label: undefined }, route, ...change });
  }

  /** Whether a narrow window shows the list in place of the current task. */
  isTaskCovered(): boolean {
    return isNarrow() && !this.view.get().reading;
  }

  /** Changes the view, and brings the current task in front of the list if that covers it. */
  uncoverTask(change: Partial<View> = {}): void {
    this.show({ ...change, reading: this.view.get().reading || isNarrow() });
  }

  closeSearch(): void {
    this.view.set(this.#beforeSearch);
  }

  openTask(id: string): void {
    void this.attempt(async () => {
      const { bucket } = await call('tasks.get', { id });
      this.go(bucket, { taskId: id, picked: true, reading: true, filter: {} });
    });
  }

  open(dialog: ReactNode): void {
    if (this.dialog.get() === null) this.#opener = document.activeElement;
    this.dialog.set(dialog);
  }

  /** Gives the focus back at once, so that the next key or the next dialog finds it where the owner left it. */
  readonly close = (): void => {
    flushSync(() => this.dialog.set(null));
    if (document.activeElement !== document.body) return;
    const target = this.#opener?.isConnected ? this.#opener : document.getElementById('list');
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
  };

  say(text: string): void {
    this.toast.set({ text, tone: 'plain', canUndo: false });
  }

  /** Like `say`, but leaves an error standing, since that matters more. */
  hint(text: string): void {
    if (this.toast.get()?.tone !== 'error') this.say(text);
  }

  fail(error: unknown, taskId?: string): void {
    this.toast.set({ text: messageOf(error), tone: 'error', canUndo: false, taskId });
  }

  /** Runs work, and shows any error as a toast. */
  async attempt(work: () => Promise<unknown>): Promise<void> {
    await work().catch((error: unknown) => this.fail(error));
  }

  /** Runs the owner's change and shows its result at once, without waiting for the service's event. */
  act(change: () => Promise<unknown>, done?: string): void {
    if (done) this.undoHistory.record(null);
    void this.attempt(async () => {
      await change().finally(() => void this.refresh());
      if (done) this.say(done);
    });
  }

  refresh(): Promise<void> {
    // A device reads everything again once it is back, and nothing should wait until then.
    if (window.intray.device?.isOutOfReach()) return Promise.resolve();
    void this.queries.invalidateQueries({ predicate: mayBeSlow }, { cancelRefetch: false });
    return this.queries.invalidateQueries({
      predicate: (query) => Boolean(query.meta?.topics.length) && !mayBeSlow(query),
    });
  }

  copy(text: string, what: string): void {
    void this.attempt(() => call('desktop.copy', { text }).then(() => this.say(`${what} copied`)));
  }

  /** Shows a change's result as a toast. Undo works from the start, even before the service has answered. */
  async offerUndo(change: Promise<{ text: string; undo: string | null }>, place: Place): Promise<void> {
    const step = change.then(
      ({ text, undo }) => {
        this.toast.set({ text, tone: 'plain', canUndo: undo !== null });
        return undo === null ? null : { token: undo, place };
      },
      (error: unknown) => {
        this.fail(error, place.taskId ?? undefined);
        return null;
      },
    );
    this.undoHistory.record(step);
    await step;
  }

  /** Undoes the change whose token is `named`, or else the latest one. */
  async undo(named?: string): Promise<void> {
    const step = await this.undoHistory.take(named);
    const token = named ?? step?.token;
    if (!token) return this.say('Nothing to undo');
    try {
      const { ids } = await call('undo.apply', { token });
      // The cached copies are a version behind, and a key pressed on one of them would be refused.
      await Promise.all([this.refresh(), this.#refetchThread(ids[0]), this.unsent.load()]);
      if (step) this.returnTo(step.place);
      this.say('Undone');
    } catch (error) {
      this.undoHistory.record(null);
      this.fail(error);
    }
  }

  /** Selects a task again, unless that would take a field away from the owner. */
  returnTo({ route, ...place }: Place): void {
    if (!this.commands.typing.isOn()) this.go(route, { ...place, picked: true });
  }

  #refetchThread(id: string | undefined): Promise<void> {
    return this.queries.refetchQueries({ queryKey: ['tasks.thread', { id }], type: 'inactive' });
  }
}

export const UiContext = createContext<UiController | null>(null);

export function useUi(): UiController {
  return use(UiContext)!;
}

export function useView(): View {
  return useAtom(useUi().view);
}
