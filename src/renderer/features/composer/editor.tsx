import { Braces, Camera, Eye, MessageSquareText, Paperclip, Plus, Settings } from 'lucide-react';
import { type ChangeEvent, type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { formatBytes, LIMITS } from '../../../shared/limits.ts';
import { isBlank } from '../../../contract/merge-writing.ts';
import type { Writing } from '../../../contract/writing.ts';
import { useApi } from '../../core/api.ts';
import { may } from '../../core/device.ts';
import { isTouch } from '../../core/viewport.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import { IconButton } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { Markdown } from '../../ui/markdown.tsx';
import { type Choice, DropMenu, Picker } from '../../ui/picker.tsx';
import { EditSavedReply } from '../settings/saved-replies.tsx';
import { Attachments } from './attachments.tsx';
import styles from './editor.module.css';
import type { OpenWriting } from './writing.ts';

/** Files dropped anywhere in the window go to the editor in front. Returns whether some are being dragged over it. */
function useDroppedFiles(isInFront: () => boolean, onDrop: (files: File[]) => void): boolean {
  const [isOver, setOver] = useState(false);
  const follow = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files') || !isInFront()) return;
    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') onDrop([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const)
      window.addEventListener(type, (event) => follow(event), { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return isOver;
}

interface EditorProps extends OpenWriting {
  label: string;
  placeholder: string;
  /** The editor is in a dialog, where the window's shortcuts are off. */
  inDialog?: boolean;
  above?: ReactNode;
  /** The send button, and whatever goes with it. */
  children: ReactNode;
}

/** A Markdown editor with a preview, files and JSON data. Each tool refocuses the text, or the next letters would run as shortcuts. */
export function Editor(props: EditorProps): ReactNode {
  const { writing, change, problem, uploads, label, placeholder, inDialog = false, above, children } = props;
  const { text, data } = writing;
  const ui = useUi();
  const area = useRef<HTMLTextAreaElement>(null);
  const dataArea = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  const camera = useRef<HTMLInputElement>(null);
  const [wantsPreview, setWantsPreview] = useState(false);
  const previews = wantsPreview && text !== '';

  // Put the caret at the end of the saved text.
  useEffect(() => area.current?.setSelectionRange(area.current.textLength, area.current.textLength), []);

  function attach(added: File[]): void {
    props.attach(added);
    area.current?.focus();
  }
  function attachChosen({ target }: ChangeEvent<HTMLInputElement>): void {
    attach([...(target.files ?? [])]);
    target.value = '';
  }
  const isOver = useDroppedFiles(() => inDialog || ui.dialog.get() === null, attach);

  function toggleData(): void {
    // The field closes only when it is empty, since closing it would erase the data.
    if (!data?.trim()) flushSync(() => change({ data: data === null ? '' : null }));
    (dataArea.current ?? area.current)?.focus();
  }

  function togglePreview(): void {
    setWantsPreview(!wantsPreview);
    area.current?.focus();
  }

  function detach(rest: Partial<Writing>): void {
    change(rest);
    area.current?.focus();
  }

  function insert(words: string): void {
    const { selectionStart, selectionEnd } = area.current!;
    change({ text: text.slice(0, selectionStart) + words + text.slice(selectionEnd) });
    area.current!.focus();
  }
  const savedReplies: Choice[] = (useApi('savedReplies.list', {}) ?? []).map((reply) => ({
    id: reply.id,
    label: reply.name,
    icon: MessageSquareText,
    run: () => insert(reply.text),
  }));
  const canManage = !inDialog && may('savedReplies.save');
  if (text.trim() && canManage)
    savedReplies.push({
      id: 'save',
      label: 'Save this text as a reply…',
      icon: Plus,
      run: () => ui.open(<EditSavedReply text={text} />),
    });
  if (canManage)
    savedReplies.push({
      id: 'manage',
      label: 'Manage saved replies',
      icon: Settings,
      run: () => ui.go('settings', { section: 'replies' }),
    });

  useCommands({
    'write.attach': !inDialog && (() => chooser.current?.click()),
    'write.photo': !inDialog && isTouch() && (() => camera.current?.click()),
    'write.savedReply':
      !inDialog &&
      savedReplies.length > 0 &&
      (() => ui.open(<Picker title="Insert a saved reply" choices={savedReplies} />)),
  });

  return (
    <div
      className={classes(
        styles.editor,
        inDialog && styles.roomy,
        isBlank(writing) && data === null && styles.blank,
        isOver && styles.target,
      )}
    >
      {above}
      <div className={styles.body}>
        <textarea
          ref={area}
          id={inDialog ? undefined : 'composer'}
          className={styles.text}
          aria-label={label}
          placeholder={isOver ? `Drop to attach, up to ${formatBytes(LIMITS.attachmentBytes)}` : placeholder}
          dir="auto"
          value={text}
          onChange={({ target }) => change({ text: target.value })}
          onPaste={(event) => {
            // A spreadsheet puts a picture of its cells beside their text, and the text is what was meant.
            const { files: pasted, types } = event.clipboardData;
            if (pasted.length === 0 || (types.includes('text/html') && types.includes('text/plain'))) return;
            event.preventDefault();
            attach([...pasted]);
          }}
        />
        {previews && (
          <section className={styles.preview} aria-label="Preview">
            <Markdown text={text} />
          </section>
        )}
        {data !== null && (
          <textarea
            ref={dataArea}
            className={styles.data}
            aria-label="JSON data"
            placeholder='{ "answer": 42 }'
            spellCheck={false}
            value={data}
            onChange={({ target }) => change({ data: target.value })}
          />
        )}
        <Attachments writing={writing} uploads={uploads} change={detach} />
      </div>
      {problem && uploads.length === 0 && <output className={styles.problem}>{problem}</output>}
      <div className={styles.tools}>
        <IconButton
          icon={Paperclip}
          label="Attach files"
          command="write.attach"
          onPress={() => chooser.current?.click()}
        />
        {isTouch() && (
          <IconButton icon={Camera} label="Take a photo" onPress={() => camera.current?.click()} />
        )}
        <IconButton icon={Braces} label="Add JSON data" aria-pressed={data !== null} onPress={toggleData} />
        {savedReplies.length > 0 && (
          <DropMenu choices={savedReplies} placement="top start">
            <IconButton icon={MessageSquareText} label="Saved replies" command="write.savedReply" />
          </DropMenu>
        )}
        <IconButton
          icon={Eye}
          label="Preview the Markdown"
          aria-pressed={wantsPreview}
          onPress={togglePreview}
        />
        <div className={styles.send}>{children}</div>
      </div>
      <input ref={chooser} type="file" multiple hidden onChange={attachChosen} />
      {isTouch() && (
        <input
          ref={camera}
          type="file"
          accept="image/*"
          capture="environment"
          hidden
          onChange={attachChosen}
        />
      )}
    </div>
  );
}
