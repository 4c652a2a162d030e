import { useSyncExternalStore } from 'react';

/** A value that lives outside React, so that a key handler always reads the latest one. */
export class Atom<State> {
  #state: State;
  readonly #listeners = new Set<() => void>();

  constructor(state: State) {
    this.#state = state;
  }

  readonly get = (): State => this.#state;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  set(state: State): void {
    this.#state = state;
    for (const listener of this.#listeners) listener();
  }
}

export function useAtom<State>(atom: Atom<State>): State;
/** Re-renders only when the selected part changes. */
export function useAtom<State, Part>(atom: Atom<State>, part: (state: State) => Part): Part;
export function useAtom<State>(atom: Atom<State>, part?: (state: State) => unknown): unknown {
  return useSyncExternalStore(atom.subscribe, () => (part ? part(atom.get()) : atom.get()));
}
