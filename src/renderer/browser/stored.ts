// Records in `localStorage`, which outlive a reload and are shared by the browser's tabs.

export class StoredRecords {
  readonly #prefix: string;

  constructor(kind: string) {
    this.#prefix = `${kind}:`;
  }

  /** The id in one of this kind's keys. */
  idIn(key: string | null): string | undefined {
    return key?.startsWith(this.#prefix) ? key.slice(this.#prefix.length) : undefined;
  }

  all(): [id: string, json: string][] {
    return Object.entries<string>(localStorage).flatMap(([key, json]) => {
      const id = this.idIn(key);
      return id === undefined ? [] : [[id, json]];
    });
  }

  get(id: string): string | null {
    return localStorage.getItem(this.#prefix + id);
  }

  set(id: string, json: string): void {
    try {
      localStorage.setItem(this.#prefix + id, json);
    } catch {
      // The storage is full. The page still has the record, and an older copy must not come back in its place.
      this.delete(id);
    }
  }

  delete(id: string): void {
    localStorage.removeItem(this.#prefix + id);
  }
}
