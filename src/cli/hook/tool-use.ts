// Turns a host's PermissionRequest into what its card shows.
import { readFileSync, statSync } from 'node:fs';
import { isAbsolute, relative, resolve } from 'node:path';
import type { JsonObject } from '../../a2a/model/a2a-types.ts';
import { textOf } from '../../a2a/model/decisions/json.ts';
import type { ToolUse } from '../../contract/local-requests.ts';
import { MB } from '../../shared/limits.ts';
import { oneLine, shortened } from '../terminal.ts';

const CONTEXT_LINES = 3;
const SUBJECT_CHARACTERS = 200;
const DIFF_TIMEOUT_MS = 500;

/** Undefined if it takes too long to find. */
async function differenceOf(before: string, after: string): Promise<string | undefined> {
  const { structuredPatch } = await import('diff');
  const options = { context: CONTEXT_LINES, timeout: DIFF_TIMEOUT_MS };
  return structuredPatch('', '', before, after, '', '', options)
    ?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ])
    .join('\n');
}

/** Null if there is no such file, and undefined if it cannot be compared. */
function presentText(path: string): string | null | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return null;
    return stats.isFile() && stats.size <= MB ? readFileSync(path, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}

function shortPath(path: string, folder: string): string {
  const inside = relative(folder, resolve(folder, path));
  return inside.startsWith('..') || isAbsolute(inside) ? path : inside;
}

async function describe(tool: string, input: JsonObject, folder: string): Promise<[string, JsonObject]> {
  const [command, path] = [textOf(input.command), textOf(input.file_path)];
  if (tool === 'apply_patch' && command !== undefined) {
    const { command: _, ...rest } = input;
    const paths = Array.from(command.matchAll(/^\*\*\* \w+ File: (.+)$/gm), ([, each]) =>
      shortPath(each!, folder),
    );
    return [`Change ${paths.join(', ') || 'files'}`, { ...rest, difference: command.trimEnd() }];
  }
  if (command !== undefined && (tool === 'Bash' || tool === 'PowerShell')) return [`Run ${command}`, input];
  if (tool === 'Write' && path !== undefined) {
    const { content, ...rest } = input;
    const before = presentText(resolve(folder, path));
    const subject = `${before === null ? 'Create' : 'Overwrite'} ${shortPath(path, folder)}`;
    if (typeof content !== 'string' || before === undefined) return [subject, input];
    const difference = await differenceOf(before ?? '', content);
    return [subject, difference ? { ...rest, difference } : input];
  }
  const target = path === undefined ? textOf(input.url) : shortPath(path, folder);
  return [target === undefined ? `Use ${tool}` : `${tool} ${target}`, input];
}

export async function toolUseOf(tool: string, given: JsonObject, folder: string): Promise<ToolUse> {
  const [words, input] = await describe(tool, given, folder);
  return { tool, input, subject: shortened(oneLine(words), SUBJECT_CHARACTERS) };
}
