import type { QueryClient } from '@tanstack/react-query';
import type { AnswerKind } from '../../contract/tasks.ts';
import { call, read } from './api.ts';
import { Atom } from './atom.ts';

/** What is in a composer. */
export interface Writing {
  kind: AnswerKind;
  text: string;
  files: File[];
  /** The JSON field's text; null while that field is closed. */
  data: string | null;
  /** The version of the agent's draft that this is an edit of. */
  draftVersion: number | null;
}

export const BLANK: Writing = { kind: 'reply', text: '', files: [], data: null, draftVersion: null };

const SAVE_INTERVAL_MS = 200;

/** Each task's unsent composer content. The text is also saved through the service as it changes. */
export class Unsent {
  readonly all = new Atom<ReadonlyMap<string, Writing>>(new Map());
  readonly #unsaved = new Map<string, Writing>();
  readonly #queries: QueryClient;
  readonly #fail: (error: unknown) => void;
  #isThrottled = false;

  constructor(queries: QueryClient, fail: (error: unknown) => void) {
    this.#queries = queries;
    this.#fail = fail;
    window.addEventListener('beforeunload', () => this.#saveNow());
  }

  set(id: string, writing: Writing): void {
    this.all.set(new Map(this.all.get()).set(id, writing));
    this.#unsaved.set(id, writing);
    if (!this.#isThrottled) this.#saveThrottled();
  }

  /** Empties the composer at once, but deletes the saved text only after `deliver` has succeeded. */
  async send<Result>(id: string, writing: Writing, deliver: () => Promise<Result>): Promise<Result> {
    this.#saveNow();
    this.all.set(new Map(this.all.get()).set(id, BLANK));
    const result = await deliver().catch((error: unknown) => {
      this.set(id, writing);
      throw error;
    });
    if (this.all.get().get(id) === BLANK) await this.discard(id).catch(this.#fail);
    return result;
  }

  /** Drops the local copy, so that the composer shows the service's text. The service puts a failed answer back there. */
  async discard(id: string): Promise<void> {
    this.#unsaved.delete(id);
    const before = this.all.get().get(id);
    await call('composer.save', { id, kind: 'reply', text: '' });
    if (this.all.get().get(id) !== before) return;
    this.#queries.setQueryData(read('composer.get', { id }).queryKey, null);
    this.all.set(new Map([...this.all.get()].filter(([other]) => other !== id)));
  }

  #saveNow(): void {
    for (const [id, { kind, text }] of this.#unsaved)
      call('composer.save', { id, kind, text }).catch(this.#fail);
    this.#unsaved.clear();
  }

  #saveThrottled(): void {
    this.#isThrottled = this.#unsaved.size > 0;
    this.#saveNow();
    if (this.#isThrottled) setTimeout(() => this.#saveThrottled(), SAVE_INTERVAL_MS);
  }
}
