import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Undoable } from '../../../contract/procedure.ts';
import type { AnswerKind, TaskDetail, TaskSummary } from '../../../contract/tasks.ts';
import { isTerminal } from '../../../a2a/model/a2a-types.ts';
import { call, useApi } from '../../core/api.ts';
import { focusOn, isNarrow } from '../../core/focus.ts';
import { isOutbound, nameOf } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import type { Writing } from '../../core/unsent.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { Row } from '../../core/view.ts';
import { Button } from '../../ui/button.tsx';
import { Checkbox } from '../../ui/form.tsx';
import { Keys } from '../../ui/keys.tsx';
import { Callout } from '../../ui/status.tsx';
import type { RowChange } from '../list/use-selection.ts';
import styles from './composer.module.css';
import { Editor } from './editor.tsx';
import { KINDS } from './kinds.ts';
import { contentOf, isBlank, problemWith, useWriting } from './writing.ts';

function KindChoice({ kind, choose }: { kind: AnswerKind; choose: (kind: AnswerKind) => void }): ReactNode {
  return (
    <div className={styles.kinds} role="radiogroup" aria-label="Kind of answer">
      {(Object.keys(KINDS) as AnswerKind[]).map((each) => (
        // A click moves the focus to the text; an arrow key leaves it here.
        <label key={each} onMouseUp={() => setTimeout(() => focusOn('composer'))}>
          <input type="radio" name="kind" checked={each === kind} onChange={() => choose(each)} />
          {KINDS[each].name}
        </label>
      ))}
    </div>
  );
}

/** Shows the unsent text of a task that ended before it was answered. */
function UnsentAnswer({ task }: { task: TaskSummary }): ReactNode {
  const ui = useUi();
  const why =
    task.state === 'canceled' ? `${nameOf(task.contact)} canceled this task` : 'This task is finished';
  return (
    <Callout
      tone="warn"
      actions={<Button onPress={() => ui.act(() => ui.unsent.discard(task.id))}>Discard</Button>}
    >
      {why}, so what you wrote was not sent. It is kept here.
    </Callout>
  );
}

interface ComposerProps {
  row: Row;
  thread: TaskDetail[] | undefined;
  file: (rowChange: RowChange) => void;
}

export function Composer({ row, thread = [], file }: ComposerProps): ReactNode {
  const ui = useUi();
  const { task } = row;
  const { id } = task;
  const [writing, change] = useWriting(id);
  const { kind, draftVersion } = writing;
  const draft = useApi('drafts.get', { id }, task.hasDraft)?.draft;
  const edited = task.hasDraft && draft?.version === draftVersion ? draft : null;
  const [closeThread, setCloseThread] = useState(false);

  const outbound = isOutbound(task);
  const finished = isTerminal(task.state);
  const sender = task.contact.kind === 'anonymous' ? 'the sender' : task.contact.name;
  const others = thread.filter(
    (other) => other.id !== id && !isTerminal(other.state) && other.bucket !== 'requests',
  );
  const canCloseThread =
    !outbound && !edited && others.length > 0 && (kind === 'reply' || kind === 'decline');
  // A message in a finished outbound task starts a new task in the same thread.
  const cannotBeAnswered = finished && !outbound;
  const canSend =
    !cannotBeAnswered && !problemWith(writing) && (!isBlank(writing) || (kind === 'decline' && !outbound));

  async function deliver(sent: Writing): Promise<Undoable> {
    if (edited)
      return call('drafts.send', {
        id,
        version: edited.version,
        text: sent.text,
        kind,
        sendStale: edited.stale,
        undoable: true,
      });
    const content = await contentOf(sent);
    if (!outbound)
      return call('tasks.answer', {
        ...content,
        id,
        kind,
        closeThread: canCloseThread && closeThread,
        undoable: true,
      });
    if (!finished) await call('outbound.followUp', { ...content, id });
    else {
      const { address } = await call('outbound.status', { id });
      ui.openTask((await call('outbound.send', { ...content, address, agent: task.agent, thread: id })).id);
    }
    return { undo: null, count: 1 };
  }

  function send(): void {
    if (!canSend) return ui.say(problemWith(writing) ?? 'There is nothing to send yet');
    file({
      rows: [row],
      stays: outbound || kind === 'update',
      change: () => ui.unsent.send(id, writing, () => deliver(writing)),
      toastText: () => (outbound ? `Sending to ${sender}` : KINDS[kind].done(sender)),
      onUndo: () => ui.unsent.set(id, writing),
    });
  }

  const start = (chosen: AnswerKind) => () => {
    // An unchanged kind is not set, which would overwrite saved text that is still loading.
    if (chosen !== kind) change({ kind: chosen });
    ui.show({ taskId: id, picked: true, reading: ui.view.get().reading || isNarrow() });
    focusOn('composer');
  };
  useCommands({
    'write.reply': !cannotBeAnswered && start('reply'),
    'write.ask': !cannotBeAnswered && !outbound && start('ask'),
    'write.update': !cannotBeAnswered && !outbound && start('update'),
    'write.send': !cannotBeAnswered && send,
  });

  if (cannotBeAnswered && isBlank(writing)) return null;
  const words = KINDS[kind];
  return (
    <div className={styles.dock}>
      {cannotBeAnswered && <UnsentAnswer task={task} />}
      <Editor
        writing={writing}
        change={change}
        label="Message"
        placeholder={outbound ? `Write to ${sender}` : words.prompt(sender)}
        textOnly={edited !== null}
        above={
          !outbound &&
          !cannotBeAnswered && (
            <div className={styles.above}>
              <KindChoice kind={kind} choose={(chosen) => change({ kind: chosen })} />
              {edited && (
                <Button
                  variant="quiet"
                  aria-label="Stop editing the draft"
                  onPress={() => change({ draftVersion: null })}
                >
                  <bdi>Editing {edited.author}’s draft</bdi>
                  <X />
                </Button>
              )}
            </div>
          )
        }
      >
        {canCloseThread && (
          <Checkbox
            label="Close the whole thread"
            checked={closeThread}
            onChange={({ target }) => setCloseThread(target.checked)}
          />
        )}
        {cannotBeAnswered ? (
          <Button onPress={() => ui.copy(writing.text, 'Text')}>Copy the text</Button>
        ) : (
          <Button variant={canSend ? 'primary' : 'plain'} onPress={send}>
            {outbound ? 'Send' : words.action}
            <Keys command="write.send" />
          </Button>
        )}
      </Editor>
    </div>
  );
}
