// The form with the name, the message and the files.
import { formatBytes, LIMITS } from '../../../../shared/limits.ts';
import type { WirePart } from '../../../model/a2a-types.ts';
import { byId, element, submitting } from './dom.ts';

function filePart(file: File): Promise<WirePart> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () =>
      reject(new Error(`${file.name} could not be read. Remove it, and attach it again.`));
    reader.onload = () => {
      const [, raw = ''] = (reader.result as string).split(';base64,');
      resolve({ raw, filename: file.name, mediaType: file.type || 'application/octet-stream' });
    };
    reader.readAsDataURL(file);
  });
}

/** What was written stays in the form until `send` has succeeded. */
export function startComposer(send: (parts: WirePart[], name: string) => Promise<void>): void {
  const form = byId<HTMLFormElement>('composer');
  const message = byId<HTMLTextAreaElement>('message');
  const picker = byId<HTMLInputElement>('files');
  const problem = byId('problem');
  let files: File[] = [];

  function setFiles(chosen: File[]): void {
    files = chosen;
    problem.textContent = sizeProblem();
    const chips = files.map((file) => {
      const remove = (): void => {
        setFiles(files.filter((each) => each !== file));
        picker.focus();
      };
      const properties = { type: 'button', ariaLabel: `Remove ${file.name}`, onclick: remove } as const;
      const size = `\u00A0· ${formatBytes(file.size)}\u2002✕`;
      return element('li', {}, element('button', properties, element('bdi', {}, file.name), size));
    });
    byId('chosen').replaceChildren(...chips);
  }

  function sizeProblem(): string {
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    if (files.length >= LIMITS.parts) return `Attach at most ${LIMITS.parts - 1} files.`;
    if (bytes <= LIMITS.anonymousFileBytes) return '';
    return `The files come to ${formatBytes(bytes)}, and the limit is ${formatBytes(LIMITS.anonymousFileBytes)}. Remove one, or send a link to it.`;
  }

  async function submit(): Promise<void> {
    const text = message.value;
    const sent = files;
    const isBlank = text.trim() === '';
    if (isBlank && sent.length === 0) throw new Error('Write a message first.');
    if (sizeProblem()) throw new Error(sizeProblem());
    if (Array.from(text).length > LIMITS.textCharacters)
      throw new Error(
        `A message holds ${LIMITS.textCharacters.toLocaleString('en')} characters. Attach longer text as a file.`,
      );
    const parts = [...(isBlank ? [] : [{ text }]), ...(await Promise.all(sent.map(filePart)))];
    await send(parts, byId<HTMLInputElement>('name').value.trim());
    // On a slow line, the visitor may have gone on writing.
    if (message.value === text) message.value = '';
    setFiles(files.filter((file) => !sent.includes(file)));
  }

  picker.onchange = () => {
    setFiles([...files, ...(picker.files ?? [])]);
    picker.value = '';
  };
  message.onkeydown = ({ key, metaKey, ctrlKey }) => {
    if (key === 'Enter' && (metaKey || ctrlKey)) form.requestSubmit();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    void submitting(form, problem, submit);
  };
  byId<HTMLButtonElement>('send').disabled = false;
}
