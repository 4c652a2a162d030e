// Loads and validates a composer's content, and turns it into a message.
import { formatBytes, LIMITS } from '../../../shared/limits.ts';
import { messageOf } from '../../../shared/errors.ts';
import type { Content } from '../../../contract/tasks.ts';
import { useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useAtom } from '../../core/atom.ts';
import { BLANK, type Writing } from '../../core/unsent.ts';
import { uploadFile } from '../../core/upload.ts';

export type Change = (change: Partial<Writing>) => void;

/** `id` is a task's, or `compose`. */
export function useWriting(id: string): [Writing, Change] {
  const { unsent } = useUi();
  const saved = useApi('composer.get', { id });
  const writing = useAtom(unsent.all, (all) => all.get(id)) ?? { ...BLANK, ...saved };
  return [writing, (change) => unsent.set(id, { ...(unsent.all.get().get(id) ?? writing), ...change })];
}

export const isBlank = ({ text, files, data }: Writing): boolean =>
  !text.trim() && files.length === 0 && !data?.trim();

export const bytesOf = (files: File[]): number => files.reduce((sum, file) => sum + file.size, 0);

/** Why the content cannot be sent, if it cannot. */
export function problemWith({ text, files, data }: Writing): string | null {
  if (text.length > LIMITS.textCharacters)
    return `The text has ${text.length.toLocaleString()} characters, and the limit is ${LIMITS.textCharacters.toLocaleString()}. Attach it as a file instead.`;
  if (bytesOf(files) > LIMITS.attachmentBytes)
    return `The files come to ${formatBytes(bytesOf(files))}, and the limit is ${formatBytes(LIMITS.attachmentBytes)}. Remove one, or send a link.`;
  try {
    if (data?.trim()) JSON.parse(data.trim());
    return null;
  } catch (error) {
    return `The data is not JSON yet: ${messageOf(error)}`;
  }
}

export async function contentOf({ text, files, data }: Writing): Promise<Content> {
  return {
    text,
    files: await Promise.all(files.map((file) => uploadFile(file))),
    ...(data?.trim() && { data: JSON.parse(data.trim()) as Content['data'] }),
  };
}
