// A task as the content of a tool's result: one JSON text that says what to do next, and then any files.
import { readJson } from '../../../shared/json.ts';
import { MB } from '../../../shared/limits.ts';
import { arrayOf, base64String, type JsonText, withMembers } from '../../codecs/json-text.ts';
import type { AnyPart, Message, Task, TaskSnapshot, TaskState } from '../../model/a2a-types.ts';
import { standsFor, withStatusParts } from '../../model/status-parts.ts';
import { textOf } from '../../model/text-of.ts';

/** A host holds a whole result in memory, and may put it before its model. */
const EMBEDDED_BYTES = 5 * MB;
const MODEL_IMAGE = /^image\/(?:png|jpeg|gif|webp)$/;

const NEXT_STEPS: Partial<Record<TaskState, string>> = {
  submitted:
    'Delivered, but not answered yet. A person may take hours or days. Give your user the task_id, and call get_reply with it later.',
  working: 'It is being worked on. Call get_reply again later.',
  'input-required': 'Answer with send_message and this task_id.',
};
const TEXT_NAMES: Partial<Record<TaskState, string>> = { completed: 'reply', 'input-required': 'question' };

type FilePart = Extract<AnyPart, { raw: string } | { file: unknown }>;

const isFile = (part: AnyPart): part is FilePart => 'raw' in part || 'file' in part;

function latestParts({ state, rest }: TaskSnapshot, { status, artifacts, history }: Task): AnyPart[] {
  // The receipt's first part tells how to collect the reply by A2A.
  if (state === 'submitted') return status.message.parts.slice(1);
  const reply = (rest?.artifacts ?? artifacts)?.flatMap((artifact): AnyPart[] => artifact.parts);
  if (reply?.length) return withStatusParts(reply, status.message);
  if (state === 'canceled') return status.message.parts;
  const messages = history ?? Array.from(rest?.history ?? [], (json) => readJson(json) as Message<AnyPart>);
  const whole = messages.findLast((message) => standsFor(status.message, message));
  return whole ? withStatusParts(whole.parts, status.message) : status.message.parts;
}

function fileBlock(part: FilePart): JsonText {
  const bytes = 'raw' in part ? JSON.stringify(part.raw) : base64String(part);
  const mimeType = part.mediaType ?? 'application/octet-stream';
  if (MODEL_IMAGE.test(mimeType))
    return withMembers(JSON.stringify({ type: 'image', mimeType }), { data: bytes });
  const uri = `attachment:///${encodeURIComponent((part.filename ?? 'file').toWellFormed())}`;
  const resource = withMembers(JSON.stringify({ uri, mimeType }), { blob: bytes });
  return withMembers('{"type":"resource"}', { resource });
}

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

export function taskContent(snapshot: TaskSnapshot): JsonText {
  const { id, state } = snapshot;
  const task = readJson(snapshot.json) as Task;
  const parts = latestParts(snapshot, task);
  const blocks: JsonText[] = [];
  let room = EMBEDDED_BYTES;
  const files = parts.filter(isFile).map((part) => {
    const size = 'raw' in part ? Buffer.byteLength(part.raw, 'base64') : part.size;
    const about = { name: part.filename, media_type: part.mediaType, size };
    if (size > room)
      return { ...about, omitted: `Too large for MCP. GET tasks/${id} under the address has it.` };
    room -= size;
    blocks.push(fileBlock(part));
    return about;
  });
  const text = JSON.stringify({
    task_id: id,
    context_id: task.contextId,
    state,
    [TEXT_NAMES[state] ?? 'message']: textOf(parts) || undefined,
    data: unlessEmpty(parts.flatMap((part) => ('data' in part ? [part.data] : []))),
    links: unlessEmpty(parts.flatMap((part) => ('url' in part ? [part.url] : []))),
    files: unlessEmpty(files),
    next: NEXT_STEPS[state],
  });
  return arrayOf([JSON.stringify({ type: 'text', text }), ...blocks], (block) => block);
}
