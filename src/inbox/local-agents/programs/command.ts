// The responder that runs the owner's command, with the task on stdin and the answer on stdout.
import { z } from 'zod';
import { LIMITS } from '../../../shared/limits.ts';
import { readJson } from '../../../shared/json.ts';
import { parseInput } from '../../../shared/parse-input.ts';
import { IntrayError, messageOf } from '../../../shared/errors.ts';
import { answerKind, attachment, content } from '../../../contract/tasks.ts';
import type { ProgramOutput, Run } from '../run-input.ts';
import { inertChunks, runProcess } from './run-process.ts';
import { concat, encode } from '../../../a2a/codecs/json-text.ts';
import { taskJson } from '../../../a2a/codecs/v1.ts';
import type { Json } from '../../../a2a/model/a2a-types.ts';
import type { FileRef } from '../../../a2a/model/files.ts';
import { decodeBase64, ReceivedFile } from '../../../a2a/codecs/base64.ts';
import { isObject } from '../../../a2a/codecs/json.ts';
import { LongOutput } from './long-output.ts';

/** Room for the longest text with every character escaped. More can only be a JSON answer with files or data. */
const HELD_CHARACTERS = 8 * LIMITS.textCharacters;

const isBase64 = (value: unknown): boolean =>
  value instanceof ReceivedFile
    ? value.ref !== null
    : typeof value === 'string' && decodeBase64(value) !== null;

const outputFile = attachment
  .omit({ file: true, size: true })
  .extend({ base64: z.custom<string | ReceivedFile>(isBase64, 'must be base64') })
  .transform(({ base64, ...file }) =>
    typeof base64 === 'string' ? { ...file, base64 } : { ...file, ...(base64.ref as FileRef) },
  );

const jsonOutput = content
  .extend({
    intray: z.enum([...answerKind.options, 'ask_owner', 'chunk', 'progress']),
    requestedSchema: z.custom<Json>().optional(),
    files: z.array(outputFile).default([]),
    thought: z.string().optional(),
  })
  .strict();
type JsonOutput = z.infer<typeof jsonOutput>;

const STARTS_WITH_INTRAY_KEY = /^\s*\{\s*"intray"\s*:/;

export const tooMuchText = (): Error =>
  new Error(
    `The responder wrote more than ${LIMITS.textCharacters} characters of text. A longer answer must be a file.`,
  );

const invalidAnswer = (error: unknown): Error =>
  new Error(`The responder's JSON answer is not valid: ${messageOf(error)}`);

function checkedAnswer(json: Json): JsonOutput | undefined {
  try {
    return isObject(json) && 'intray' in json ? parseInput(jsonOutput, json, 'the object') : undefined;
  } catch (error) {
    throw invalidAnswer(error);
  }
}

/** Returns undefined for plain text, which includes JSON with no `intray` key. */
function parseJsonOutput(text: string): JsonOutput | undefined {
  if (!text.trimStart().startsWith('{')) return undefined;
  let json: Json;
  try {
    json = readJson(text) as Json;
  } catch (error) {
    if (STARTS_WITH_INTRAY_KEY.test(text)) throw invalidAnswer(error);
    return undefined;
  }
  return checkedAnswer(json);
}

async function parseLongOutput(output: LongOutput, start: string): Promise<JsonOutput> {
  const json = await output.end().catch((error: unknown) => {
    if (!(error instanceof IntrayError && error.code === 'parse_error')) throw error;
    throw STARTS_WITH_INTRAY_KEY.test(start) ? invalidAnswer(error) : tooMuchText();
  });
  const answer = checkedAnswer(json);
  if (!answer) throw tooMuchText();
  return answer;
}

interface Reader {
  read(this: void, text: string): Promise<void>;
  finish(): Promise<ProgramOutput>;
}

/** Reads stdout: any number of `chunk` and `progress` lines, and then the answer as text or as one JSON object. */
function createReader({ files, onChunk, onProgress }: Run): Reader {
  let rest = '';
  let chunks = '';
  let hasAnswerBegun = false;
  let long: LongOutput | undefined;

  function takeInterim(line: string): boolean {
    const isWhole = line.trimEnd().endsWith('}') && line.length < HELD_CHARACTERS;
    const interim = isWhole ? parseJsonOutput(line) : undefined;
    if (interim?.intray === 'progress') onProgress(interim.text);
    else if (interim?.intray === 'chunk') {
      chunks += interim.text;
      onChunk(interim.text);
    } else return false;
    return true;
  }

  return {
    async read(text) {
      if (rest.length >= HELD_CHARACTERS) return long?.write(text);
      // Only the new piece is searched, so one very long line costs no more than its length.
      for (const piece of hasAnswerBegun ? [text] : text.split(/(?<=\n)/)) {
        rest += piece;
        if (hasAnswerBegun || !piece.endsWith('\n')) continue;
        if (rest.trim() === '' || takeInterim(rest.replace(/^\uFEFF/, ''))) rest = '';
        else hasAnswerBegun = true;
      }
      if (rest.length < HELD_CHARACTERS || !rest.trimStart().startsWith('{')) return;
      long = new LongOutput(files);
      await long.write(rest);
    },
    async finish() {
      if (rest.length >= HELD_CHARACTERS && !long) throw tooMuchText();
      const last = rest.replace(/^\uFEFF/, '');
      const output = takeInterim(last) ? '' : last;
      const answer = long ? await parseLongOutput(long, output) : parseJsonOutput(output);
      if (!answer)
        return { kind: 'reply', text: (chunks + output.replaceAll('\r\n', '\n')).trimEnd(), files: [] };
      const { intray, text, requestedSchema, ...more } = answer;
      if (intray === 'ask_owner')
        return { kind: 'ask', text, files: [], forOwner: { form: requestedSchema } };
      if (requestedSchema !== undefined) throw new Error('Only ask_owner takes a requestedSchema.');
      return { kind: parseInput(answerKind, intray, 'intray'), text: text || chunks, ...more };
    },
  };
}

export async function runCommand(command: readonly string[], run: Run): Promise<ProgramOutput> {
  const { task, ...intray } = run.input;
  const reader = createReader(run);
  const json = `${task.json.slice(0, -1)},"metadata":${JSON.stringify({ intray })}}`;
  const input = inertChunks(encode(concat(taskJson({ ...task, json }), '\n'), run.files));
  await runProcess({ command, input, signal: run.signal, onOutput: reader.read });
  return reader.finish();
}
