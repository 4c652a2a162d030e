// Keeps what the owner has typed in this browser until the service is known to have it.
import type { ProcedureName } from '../../contract/api.ts';
import type { BridgeResult } from '../../contract/desktop.ts';
import { BLANK, mergeWriting, writingOf } from '../../contract/merge-writing.ts';
import type { AnswerKind, Content } from '../../contract/tasks.ts';
import type { Writing } from '../../contract/writing.ts';
import { readJson } from '../../shared/json.ts';
import type { Unsent } from '../core/unsent.ts';
import { type Calls, jsonOf, REPEAT_FOR_MS, UNKNOWN_OUTCOME } from './calls.ts';
import { StoredRecords } from './stored.ts';

/** The inputs of `composer.save` that have not been answered, by the composer's id. */
const unsaved = new StoredRecords('writing');
/** The sends that have not been answered, by their idempotency key. */
const sends = new StoredRecords('send');

interface Send {
  name: ProcedureName;
  input: string;
  at: number;
}

/** `thread` marks a new task that was written in a finished one's composer. */
type SendInput = Content & { id?: string; thread?: string; kind?: AnswerKind };

export class KeptWriting {
  readonly #calls: Calls;
  /** The save that each composer has under way, and its latest input. */
  readonly #saving = new Map<string, { input: string; result?: Promise<BridgeResult> }>();

  constructor(calls: Calls) {
    this.#calls = calls;
  }

  /** A composer's saves go one at a time, so that none overtakes a later one, and only the latest of those that wait. */
  save(input: string): Promise<BridgeResult> {
    const { id } = JSON.parse(input) as { id: string };
    unsaved.set(id, input);
    const saving = this.#saving.get(id) ?? { input };
    saving.input = input;
    this.#saving.set(id, saving);
    return (saving.result ??= this.#saveLatest(id, saving));
  }

  async #saveLatest(id: string, latest: { input: string }): Promise<BridgeResult> {
    for (;;) {
      let sent = '';
      const result = await this.#calls.repeatable('composer.save', () => (sent = latest.input));
      if (sent !== latest.input) continue;
      this.#saving.delete(id);
      if (unsaved.get(id) === sent) unsaved.delete(id);
      return result;
    }
  }

  /** Sends what was typed, in a way that a reload can finish. */
  async send(name: ProcedureName, input: string): Promise<BridgeResult> {
    const key = crypto.randomUUID();
    sends.set(key, JSON.stringify({ name, input, at: Date.now() } satisfies Send));
    const result = await this.#calls.change(name, input, key);
    sends.delete(key);
    return result;
  }

  /** Gives the service what an earlier page could not, and returns what became of each send. */
  async recover(): Promise<BridgeResult[]> {
    await Promise.all(unsaved.all().map(([, input]) => this.save(input)));
    return Promise.all(sends.all().map(([key, json]) => this.#finish(key, JSON.parse(json) as Send)));
  }

  async #finish(key: string, { name, input, at }: Send): Promise<BridgeResult> {
    const isRecent = Date.now() - at < REPEAT_FOR_MS;
    const result = isRecent ? await this.#calls.change(name, input, key) : { error: UNKNOWN_OUTCOME };
    const sent = readJson(input) as SendInput;
    const id = sent.id ?? sent.thread ?? 'compose';
    const stored = await this.#calls.repeatable('composer.get', () => JSON.stringify({ id }));
    const own = (JSON.parse(jsonOf(stored)) as Writing | null) ?? BLANK;
    const isUntouched = own.text === sent.text;
    if ('error' in result && !isUntouched)
      await this.save(JSON.stringify({ ...mergeWriting(writingOf({ kind: 'reply', ...sent }), own), id }));
    if ('json' in result && isUntouched) await this.save(JSON.stringify({ ...BLANK, id }));
    sends.delete(key);
    return result;
  }
}

/** The tabs of one browser are one screen, so each shows what the others write. */
export function shareWritingWithTabs(unsent: Unsent): void {
  window.addEventListener('storage', ({ key, newValue }) => {
    const id = unsaved.idIn(key);
    if (id !== undefined && newValue) unsent.adopt(id, JSON.parse(newValue) as Writing);
  });
}
