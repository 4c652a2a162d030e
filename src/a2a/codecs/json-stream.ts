// Parses a large JSON body as it arrives. The base64 of a message's files goes straight to the file store.
import { KB, LIMITS } from '../../shared/limits.ts';
import { countGarbage } from '../../shared/garbage.ts';
import { readJson } from '../../shared/json.ts';
import type { Json } from '../model/a2a-types.ts';
import type { FileStore, FileWriter } from '../model/files.ts';
import { HTTP_LIMITS } from '../http-limits.ts';
import { Base64Decoder, ReceivedFile } from './base64.ts';
import { notJson, tooDeep, tooManyValues } from './json.ts';

/** Where A2A 1.0 and 0.3 put a file's base64, with a JSON-RPC envelope or without, and where MCP's `send_message` does. */
const FILE_PATH =
  /^(?:(?:\/params)?\/message\/parts\/\d+\/(?:raw|file\/bytes)|\/params\/arguments\/files\/\d+\/bytes)$/;
const FOR_REQUESTS = { filePath: FILE_PATH, mostValues: HTTP_LIMITS.jsonValues as number };
const MARKS = ',:"[]{}';
const SPACE = /[ \t\r\n]*/y;
/** A number, `true`, `false` or `null`, or else a fault. */
const WORD = /[^ \t\r\n,:"[\]{}]*/y;
const LONGEST_WORD = 64 * KB;

interface Frame {
  container: unknown[] | Record<string, unknown>;
  key: string;
}

interface OpenString {
  isKey: boolean;
  text: string;
  /** Set once the string is long: null unless it is a file. */
  file?: { writer: FileWriter; decoder: Base64Decoder; isValid: boolean } | null;
}

type Expected = 'a value' | 'a value or ]' | 'a name' | 'a name or }' | 'a colon' | 'a comma' | 'the end';

/** Whether the character at `at` follows an odd run of backslashes that begins at `from` or later. */
function isEscaped(text: string, from: number, at: number): boolean {
  let start = at;
  while (start > from && text[start - 1] === '\\') start--;
  return (at - start) % 2 === 1;
}

/** Where the string's closing quote is or, if that has yet to come, where its last whole escape ends. */
function endOfString(text: string, from: number): number {
  for (let at = text.indexOf('"', from); at >= 0; at = text.indexOf('"', at + 1))
    if (!isEscaped(text, from, at)) return at;
  const tail = Math.max(from, text.length - 5);
  const found = text.slice(tail).search(/\\(?:u[\da-f]{0,3})?$/i);
  return found < 0 || isEscaped(text, from, tail + found) ? text.length : tail + found;
}

interface Extent {
  end: number;
  isClosed: boolean;
  values: number;
  depth: number;
}

/** Measures the object or array that opens at `from`, as far as it is too short to hold a file. */
function extentOf(text: string, from: number): Extent {
  const most = Math.min(text.length, from + HTTP_LIMITS.longStringBytes);
  const extent = { end: from, isClosed: false, values: 0, depth: 0 };
  for (let depth = 0; extent.end < most && !extent.isClosed; extent.end++) {
    const mark = text[extent.end];
    if (mark === '"') extent.end = endOfString(text, extent.end + 1);
    else if (mark === ']' || mark === '}') extent.isClosed = --depth === 0;
    else if (mark === ',') extent.values++;
    else if (mark === '[' || mark === '{') {
      extent.values++;
      extent.depth = Math.max(extent.depth, ++depth);
    }
  }
  return extent;
}

/**
 * It reads the outer structure, and leaves each string, word and short object or array to `JSON.parse`, so the two
 * accept the same texts.
 */
export class JsonStreamParser {
  readonly #files: Pick<FileStore, 'create'>;
  readonly #options: typeof FOR_REQUESTS;
  readonly #utf8 = new TextDecoder('utf-8', { fatal: true });
  readonly #stack: Frame[] = [];
  #expected: Expected = 'a value';
  #string: OpenString | null = null;
  /** The start of a word or an escape that the last chunk cut. */
  #rest = '';
  #values = 0;
  #result: unknown;
  /** How much of the text so far was base64 that went to the file store. */
  fileCharacters = 0;

  constructor(files: Pick<FileStore, 'create'>, options = FOR_REQUESTS) {
    this.#files = files;
    this.#options = options;
  }

  /** Wait for each call before the next. */
  async write(chunk: Uint8Array): Promise<void> {
    await this.#read(chunk, false);
    countGarbage(chunk.length);
  }

  async end(): Promise<Json> {
    await this.#read(new Uint8Array(), true);
    if (this.#expected !== 'the end') throw notJson('it ends too soon');
    return this.#result as Json;
  }

  async #read(chunk: Uint8Array, isLast: boolean): Promise<void> {
    const text = this.#rest + this.#checked(() => this.#utf8.decode(chunk, { stream: !isLast }));
    let at = 0;
    /** No text is measured twice, however deep it is. */
    let measuredTo = 0;
    while (at < text.length) {
      const string = this.#string;
      if (string) {
        const end = endOfString(text, at);
        string.text += this.#parse(`"${text.slice(at, end)}"`) as string;
        const isClosed = text[end] === '"';
        if (string.file === undefined && string.text.length >= HTTP_LIMITS.longStringBytes)
          string.file = string.isKey ? null : this.#openFile();
        const value = string.file ? await this.#store(string, string.file, isClosed) : string.text;
        at = end;
        if (!isClosed) break;
        this.#closeString(string, value);
        at += 1;
        continue;
      }
      SPACE.lastIndex = at;
      SPACE.test(text);
      at = SPACE.lastIndex;
      const mark = text[at];
      if (mark === undefined) break;
      if (MARKS.includes(mark)) {
        const isOpening = (mark === '{' || mark === '[') && this.#expected.startsWith('a value');
        const extent = isOpening && at >= measuredTo ? extentOf(text, at) : undefined;
        measuredTo = extent?.end ?? measuredTo;
        if (extent?.isClosed) this.#addWhole(text.slice(at, extent.end), extent);
        else this.#readMark(mark);
        at = extent?.isClosed ? extent.end : at + 1;
        continue;
      }
      WORD.lastIndex = at;
      const word = WORD.exec(text)?.[0] ?? '';
      if (word.length > LONGEST_WORD) throw notJson('a number or word is too long');
      if (at + word.length === text.length && !isLast) break;
      this.#require(this.#expected.startsWith('a value'), word);
      this.#add(this.#parse(word));
      at += word.length;
    }
    this.#rest = text.slice(at);
  }

  #checked<Value>(read: () => Value): Value {
    try {
      return read();
    } catch (error) {
      throw notJson(error);
    }
  }

  #parse(token: string): unknown {
    return this.#checked(() => (token.startsWith('"') ? (JSON.parse(token) as string) : readJson(token)));
  }

  #require(isAllowed: boolean, found: string): void {
    if (!isAllowed) throw notJson(`expected ${this.#expected}, and found ${found.slice(0, 20)}`);
  }

  #readMark(mark: string): void {
    const expected = this.#expected;
    const isInArray = Array.isArray(this.#stack.at(-1)?.container);
    if (mark === '"') {
      const isKey = expected.startsWith('a name');
      this.#require(isKey || expected.startsWith('a value'), mark);
      this.#string = { isKey, text: '' };
    } else if (mark === ':') {
      this.#require(expected === 'a colon', mark);
      this.#expected = 'a value';
    } else if (mark === ']' || mark === '}') {
      this.#require(
        expected.endsWith(mark) || (expected === 'a comma' && isInArray === (mark === ']')),
        mark,
      );
      this.#add(this.#stack.pop()?.container);
    } else if (++this.#values > this.#options.mostValues) throw tooManyValues(this.#options.mostValues);
    else if (mark === ',') {
      this.#require(expected === 'a comma', mark);
      this.#expected = isInArray ? 'a value' : 'a name';
    } else {
      this.#require(expected.startsWith('a value'), mark);
      if (this.#stack.push({ container: mark === '[' ? [] : {}, key: '' }) > LIMITS.jsonDepth)
        throw tooDeep();
      this.#expected = mark === '[' ? 'a value or ]' : 'a name or }';
    }
  }

  #addWhole(text: string, { values, depth }: Extent): void {
    if ((this.#values += values) > this.#options.mostValues) throw tooManyValues(this.#options.mostValues);
    if (this.#stack.length + depth > LIMITS.jsonDepth) throw tooDeep();
    this.#add(this.#parse(text));
  }

  #add(value: unknown): void {
    const { container, key = '' } = this.#stack.at(-1) ?? {};
    this.#expected = container ? 'a comma' : 'the end';
    if (!container) this.#result = value;
    else if (Array.isArray(container)) container.push(value);
    else if (key !== '__proto__') container[key] = value;
    else
      Object.defineProperty(container, key, { value, enumerable: true, writable: true, configurable: true });
  }

  #closeString({ isKey, text }: OpenString, value: unknown): void {
    this.#string = null;
    if (!isKey) return this.#add(value);
    (this.#stack.at(-1) as Frame).key = text;
    this.#expected = 'a colon';
  }

  #openFile(): OpenString['file'] {
    // A name that is not a short word could pass for several steps of the path.
    const steps = this.#stack.map(({ container, key }) =>
      Array.isArray(container) ? container.length : /^[a-z][a-z\d]{0,15}$/i.test(key) && key,
    );
    if (!this.#options.filePath.test(`/${steps.join('/')}`)) return null;
    return { writer: this.#files.create(), decoder: new Base64Decoder(), isValid: true };
  }

  async #store(
    string: OpenString,
    file: NonNullable<OpenString['file']>,
    isClosed: boolean,
  ): Promise<ReceivedFile | undefined> {
    const { writer, decoder } = file;
    const pieces = file.isValid ? [decoder.write(string.text), ...(isClosed ? [decoder.end()] : [])] : [];
    this.fileCharacters += string.text.length;
    string.text = '';
    for (const bytes of pieces)
      if (bytes) await writer.write(bytes);
      else file.isValid = false;
    return isClosed ? new ReceivedFile(file.isValid ? await writer.end() : null) : undefined;
  }
}
