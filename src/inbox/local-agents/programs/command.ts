import { z } from 'zod';
import { LIMITS } from '../../../shared/limits.ts';
import { parseInput } from '../../../shared/parse-input.ts';
import { messageOf } from '../../../shared/errors.ts';
import { answerKind, content } from '../../../contract/tasks.ts';
import type { RunResult, Run } from '../run-input.ts';
import { inertJson, runProcess } from './process.ts';

const form = content
  .extend({
    intray: z.enum([...answerKind.options, 'chunk', 'progress']),
    thought: z.string().optional(),
  })
  .strict();
type Form = z.infer<typeof form>;

const NAMES_A_FORM = /^\s*\{\s*"intray"\s*:/;

/** Undefined for output that is plain text, JSON of the program's own included. */
function formIn(text: string): Form | undefined {
  if (!text.trimStart().startsWith('{')) return undefined;
  try {
    const json = JSON.parse(text) as object;
    return 'intray' in json ? parseInput(form, json, 'the object') : undefined;
  } catch (error) {
    if (error instanceof SyntaxError && !NAMES_A_FORM.test(text)) return undefined;
    throw new Error(`The responder's JSON answer is not valid: ${messageOf(error)}`);
  }
}

/** Reads stdout: any number of `chunk` and `progress` lines, and then the answer as text or as one JSON form. */
function createReader({ onChunk, onProgress }: Run): { read(text: string): void; finish(): RunResult } {
  let rest = '';
  let chunks = '';
  let hasAnswerBegun = false;

  function takeInterim(line: string): boolean {
    const isWhole = line.trimEnd().endsWith('}') && line.length < 8 * LIMITS.textCharacters;
    const interim = isWhole ? formIn(line) : undefined;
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
      const answer = formIn(output);
      if (!answer)
        return { kind: 'reply', text: (chunks + output.replaceAll('\r\n', '\n')).trimEnd(), files: [] };
      const { intray, text, ...more } = answer;
      return { kind: parseInput(answerKind, intray, 'intray'), text: text || chunks, ...more };
    },
  };
}

export async function runCommand(command: readonly string[], run: Run): Promise<RunResult> {
  const { task, ...intray } = run.job;
  const reader = createReader(run);
  const input = `${inertJson({ ...task, metadata: { intray } })}\n`;
  await runProcess({ command, input, signal: run.signal, onOutput: reader.read });
  return reader.finish();
}
