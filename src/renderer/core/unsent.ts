import { BLANK, mergeWriting } from '../../contract/merge-writing.ts';
import type { Writing } from '../../contract/writing.ts';
import { call } from './api.ts';
import { Atom } from './atom.ts';
import { uploadFile } from './upload.ts';

/** A file that is being stored for the composer `id`. */
export interface Upload {
  id: string;
  file: File;
  sentBytes: number;
  canceler: AbortController;
}

const SAVE_INTERVAL_MS = 200;

/**
 * What is in each composer, by the id of its task. The service stores it as it changes. The service adds to it
 * only when an answer comes back unsent, and that is taken up between saves, so that no typing is overwritten.
 */
export class Unsent {
  readonly all = new Atom<ReadonlyMap<string, Writing>>(new Map());
  readonly uploads = new Atom<Upload[]>([]);
  readonly #unsaved = new Set<string>();
  /** The latest writing that the service is not yet known to have. */
  readonly #unconfirmed = new Map<string, Writing>();
  readonly #fail: (error: unknown) => void;
  #isThrottled = false;

  constructor(fail: (error: unknown) => void) {
    this.#fail = fail;
    void this.load();
    window.intray.listen((event) => {
      if (event.type === 'changed' && event.topics.includes('unsent')) void this.load();
    });
    window.addEventListener('beforeunload', () => void this.save());
    document.addEventListener('visibilitychange', () => void this.save());
  }

  /** Whether the service has all that is in the composers. */
  get isStored(): boolean {
    return this.#unconfirmed.size === 0 && this.uploads.get().length === 0;
  }

  get(id: string): Writing {
    return this.all.get().get(id) ?? BLANK;
  }

  change(id: string, change: Partial<Writing>): void {
    this.#show(id, { ...this.get(id), ...change });
    this.#unconfirmed.set(id, this.get(id));
    this.#unsaved.add(id);
    if (!this.#isThrottled) this.#saveThrottled();
  }

  /** Shows what another tab of this browser has written, since the service keeps one writing for them all. */
  adopt(id: string, writing: Writing): void {
    this.#unsaved.delete(id);
    this.#unconfirmed.delete(id);
    this.#show(id, writing);
  }

  discard(id: string): void {
    this.change(id, this.#blank(id));
  }

  /** Stores files and attaches them, even if the owner has moved on to another task by then. */
  async attach(id: string, files: File[]): Promise<void> {
    const added = files.map((file) => ({ id, file, sentBytes: 0, canceler: new AbortController() }));
    this.uploads.set([...this.uploads.get(), ...added]);
    for (const { file, canceler } of added) {
      const { signal } = canceler;
      const onProgress = (sentBytes: number): void =>
        this.uploads.set(
          this.uploads.get().map((each) => (each.canceler === canceler ? { ...each, sentBytes } : each)),
        );
      try {
        const stored = await uploadFile(file, { signal, onProgress });
        if (!signal.aborted) this.change(id, { files: [...this.get(id).files, stored] });
      } catch (error) {
        if (!signal.aborted) this.#fail(error);
      }
      this.uploads.set(this.uploads.get().filter((each) => each.canceler !== canceler));
    }
  }

  /** Empties the composer at once, but the service keeps the writing until `deliver` has succeeded. */
  async send<Result>(id: string, deliver: (writing: Writing) => Promise<Result>): Promise<Result> {
    const writing = this.get(id);
    void this.save();
    this.#show(id, this.#blank(id));
    this.#unconfirmed.set(id, this.get(id));
    try {
      return await deliver(writing);
    } catch (error) {
      this.#show(id, { ...mergeWriting(writing, this.get(id)), recipient: writing.recipient });
      throw error;
    } finally {
      this.change(id, {});
      void this.save();
    }
  }

  async save(): Promise<void> {
    const ids = [...this.#unsaved];
    this.#unsaved.clear();
    await Promise.all(ids.map((id) => this.#saveOne(id).catch(this.#fail)));
  }

  async #saveOne(id: string): Promise<void> {
    const writing = this.get(id);
    const stored = await call('composer.save', { ...writing, id });
    if (this.#unconfirmed.get(id) === writing) this.#unconfirmed.delete(id);
    if (stored) this.#takeUp(id, stored);
  }

  #saveThrottled(): void {
    this.#isThrottled = this.#unsaved.size > 0;
    void this.save();
    if (this.#isThrottled) setTimeout(() => this.#saveThrottled(), SAVE_INTERVAL_MS);
  }

  async load(): Promise<void> {
    const all = await call('composer.list', {}).catch(this.#fail);
    for (const [id, stored] of Object.entries(all ?? {})) this.#takeUp(id, stored);
  }

  #takeUp(id: string, stored: Writing): void {
    const shown = this.all.get().get(id);
    if (!shown || (!this.#unconfirmed.has(id) && stored.lastReturned > shown.lastReturned))
      this.#show(id, stored);
  }

  #blank(id: string): Writing {
    const { lastReturned, card } = this.get(id);
    return { ...BLANK, lastReturned, card };
  }

  #show(id: string, writing: Writing): void {
    this.all.set(new Map(this.all.get()).set(id, writing));
  }
}
