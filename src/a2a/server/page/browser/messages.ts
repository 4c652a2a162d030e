// Draws a task's messages. Text stays text, and a file is only ever saved, never opened on this origin.
import { formatBytes } from '../../../../shared/limits.ts';
import type { AnyPart, Message, Task } from '../../../model/a2a-types.ts';
import { decisionIn } from '../../../model/decisions/decision.ts';
import { readElicitationResult } from '../../../model/decisions/elicitation.ts';
import type { Question } from '../../../model/decisions/model.ts';
import { formText, valueText } from '../../../model/decisions/words.ts';
import { standsFor, withStatusParts } from '../../../model/status-parts.ts';
import { element } from './dom.ts';

const WEB_ADDRESS = /(https?:\/\/[^\s<>"]*[^\s<>"'.,;:!?)\]*`])/;

function words(text: string): HTMLElement {
  const pieces = text
    .split(WEB_ADDRESS)
    .map((piece, at) =>
      at % 2 === 0
        ? piece
        : element('a', { href: piece, rel: 'nofollow noreferrer', target: '_blank' }, piece),
    );
  return element('p', { className: 'words', dir: 'auto' }, ...pieces);
}

function fileButton(base64: string, name = 'file'): HTMLElement {
  function save(): void {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
    element('a', { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  const size = formatBytes(Math.floor((base64.replace(/=+$/, '').length * 3) / 4));
  return element(
    'button',
    { type: 'button', title: 'Download', onclick: save },
    element('bdi', {}, name),
    `\u00A0· ${size}`,
  );
}

/** The form that these parts ask to have filled in, if that is all that they ask. */
export function formIn(parts: AnyPart[]): Question | undefined {
  const [question, another] = decisionIn(parts)?.questions ?? [];
  return another || question?.action !== null ? undefined : question;
}

function answerText(part: AnyPart, form: Question | undefined): string | undefined {
  const verdict = form && 'data' in part ? readElicitationResult(part.data) : undefined;
  if (!form || !verdict) return undefined;
  if (verdict.type !== 'accept') return 'Declined';
  const lines = Object.entries(verdict.values ?? {}).map(([name, value]) => {
    const field = form.fields.find((each) => each.name === name);
    const text = typeof value === 'boolean' ? (value ? 'Yes' : 'No') : valueText(value, field);
    return `${field?.label ?? name}: ${text}`;
  });
  return lines.join('\n') || 'Accepted';
}

function partNode(part: AnyPart): HTMLElement {
  if ('text' in part) return words(part.text);
  if ('url' in part) return words(part.url);
  if ('raw' in part) return fileButton(part.raw, part.filename);
  return element('pre', {}, JSON.stringify('data' in part ? part.data : null, null, 2));
}

/** A form is shown by its question alone, without its schema or the list of fields that is meant for other callers. */
function readable(parts: AnyPart[], form: Question | undefined, asked: Question | undefined): AnyPart[] {
  if (!form)
    return parts.map((part) => {
      const text = answerText(part, asked);
      return text ? { text } : part;
    });
  const rest = parts.filter((part) => !('data' in part) && !('text' in part && part.text === formText(form)));
  const isSaid = rest.some((part) => 'text' in part && part.text.includes(form.message));
  return isSaid ? rest : [{ text: form.message }, ...rest];
}

/** The history, with what the status adds. A receipt is left to the line that gives the state. */
export function messagesOf({ history = [], status, artifacts }: Task): Message<AnyPart>[] {
  const latest = status.message;
  if (history.some((message) => standsFor(latest, message)))
    return history.map((message) =>
      standsFor(latest, message) ? { ...message, parts: withStatusParts(message.parts, latest) } : message,
    );
  const reply = artifacts?.flatMap((artifact) => artifact.parts) ?? [];
  const isAutomatic = status.state === 'TASK_STATE_SUBMITTED' || status.state === 'TASK_STATE_CANCELED';
  const parts = reply.length > 0 ? withStatusParts(reply, latest) : latest.parts.slice(isAutomatic ? 1 : 0);
  return parts.length > 0 ? [...history, { ...latest, parts }] : history;
}

export function messageNodes(messages: Message<AnyPart>[], ownerName: string): HTMLElement[] {
  let asked: Question | undefined;
  return messages.map(({ role, parts }) => {
    const isOwn = role === 'ROLE_USER';
    const form = isOwn ? undefined : formIn(parts);
    const shown = readable(parts, form, isOwn ? asked : undefined);
    asked = form ?? asked;
    const author = element('bdi', { className: 'muted' }, isOwn ? 'You' : ownerName);
    return element('li', { className: isOwn ? 'own' : '' }, author, ...shown.map(partNode));
  });
}
