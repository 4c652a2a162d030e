// Reads and validates a composer's content, and turns it into a message.
import { formatBytes, LIMITS } from '../../../shared/limits.ts';
import { readJson } from '../../../shared/json.ts';
import { messageOf } from '../../../shared/errors.ts';
import { BLANK } from '../../../contract/merge-writing.ts';
import type { Content } from '../../../contract/tasks.ts';
import type { Writing } from '../../../contract/writing.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useAtom } from '../../core/atom.ts';
import type { Upload } from '../../core/unsent.ts';

/** One composer's content, and the ways to change it. */
export interface OpenWriting {
  writing: Writing;
  change: (change: Partial<Writing>) => void;
  attach: (files: File[]) => void;
  uploads: Upload[];
  /** Why it cannot be sent, if it cannot. */
  problem: string | null;
}

export const bytesOf = (files: { size: number }[]): number => files.reduce((sum, file) => sum + file.size, 0);

function tooLarge(files: { size: number }[]): string | null {
  return bytesOf(files) > LIMITS.attachmentBytes
    ? `The files come to ${formatBytes(bytesOf(files))}, and the limit is ${formatBytes(LIMITS.attachmentBytes)}. Leave one out, or send a link.`
    : null;
}

function problemWith({ text, files, data }: Writing): string | null {
  if (text.length > LIMITS.textCharacters)
    return `The text has ${text.length.toLocaleString()} characters, and the limit is ${LIMITS.textCharacters.toLocaleString()}. Attach it as a file instead.`;
  try {
    if (data?.trim()) JSON.parse(data.trim());
    return tooLarge(files);
  } catch (error) {
    return `The data is not JSON yet: ${messageOf(error)}`;
  }
}

/** `id` is a task's, or `compose`. */
export function useWriting(id: string): OpenWriting {
  const ui = useUi();
  const { unsent } = ui;
  const writing = useAtom(unsent.all, (all) => all.get(id)) ?? BLANK;
  const uploads = useAtom(unsent.uploads).filter((upload) => upload.id === id);
  return {
    writing,
    uploads,
    problem: uploads[0] ? `Still attaching ${uploads[0].file.name}` : problemWith(writing),
    change: (change) => unsent.change(id, change),
    attach(files) {
      const refusal = tooLarge([...unsent.get(id).files, ...uploads.map(({ file }) => file), ...files]);
      if (refusal) ui.fail(new Error(refusal));
      else void unsent.attach(id, files);
    },
  };
}

export function contentOf({ text, files, links, data }: Writing): Content {
  return { text, files, links, ...(data?.trim() && { data: readJson(data.trim()) as Content['data'] }) };
}
