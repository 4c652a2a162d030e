// The responder that runs the owner's command, with the task on stdin and the answer on stdout.
import { z } from 'zod';
import { LIMITS } from '../../../shared/limits.ts';
import { readJson } from '../../../shared/json.ts';
import { parseInput } from '../../../shared/parse-input.ts';
import { messageOf } from '../../../shared/errors.ts';
import { answerKind, attachment, content } from '../../../contract/tasks.ts';
import type { ProgramOutput, Run } from '../run-input.ts';
import { inertChunks, runProcess } from './run-process.ts';
import { concat, encode } from '../../../a2a/codecs/json-text.ts';
import { taskJson } from '../../../a2a/codecs/v1.ts';
import type { Json } from '../../../a2a/model/a2a-types.ts';

const jsonOutput = content
  .extend({
    intray: z.enum([...answerKind.options, 'ask_owner', 'chunk', 'progress']),
    requestedSchema: z.custom<Json>().optional(),
    files: z.array(attachment.omit({ file: true, size: true }).extend({ base64: z.base64() })).default([]),
    thought: z.string().optional(),
  })
  .strict();
type JsonOutput = z.infer<typeof jsonOutput>;

const STARTS_WITH_INTRAY_KEY = /^\s*\{\s*"intray"\s*:/;

/** Returns undefined for plain text, which includes JSON with no `intray` key. */
function parseJsonOutput(text: string): JsonOutput | undefined {
  if (!text.trimStart().startsWith('{')) return undefined;
  try {
    const json = readJson(text) as object;
    return 'intray' in json ? parseInput(jsonOutput, json, 'the object') : undefined;
  } catch (error) {
    if (error instanceof SyntaxError && !STARTS_WITH_INTRAY_KEY.test(text)) return undefined;
    throw new Error(`The responder's JSON answer is not valid: ${messageOf(error)}`);
  }
}

/** Reads stdout: any number of `chunk` and `progress` lines, and then the answer as text or as one JSON object. */
function createReader({ onChunk, onProgress }: Run): { read(text: string): void; finish(): ProgramOutput } {
  let rest = '';
  let chunks = '';
  let hasAnswerBegun = false;

  function takeInterim(line: string): boolean {
    const isWhole = line.trimEnd().endsWith('}') && line.length < 8 * LIMITS.textCharacters;
    const interim = isWhole ? parseJsonOutput(line) : undefined;
    if (interim?.intray === 'progress') onProgress(interim.text);
    else if (interim?.intray === 'chunk') {
      chunks += interim.text;
      onChunk(interim.text);
    } else return false;
    return true;
  }

  return {
    read(text) {
      // Only the new piece is searched, so one very long line costs no more than its length.
      for (const piece of hasAnswerBegun ? [text] : text.split(/(?<=\n)/)) {
        rest += piece;
        if (hasAnswerBegun || !piece.endsWith('\n')) continue;
        if (rest.trim() === '' || takeInterim(rest.replace(/^\uFEFF/, ''))) rest = '';
        else hasAnswerBegun = true;
      }
    },
    finish() {
      const last = rest.replace(/^\uFEFF/, '');
      const output = takeInterim(last) ? '' : last;
      const answer = parseJsonOutput(output);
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
