import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Undoable } from '../../../contract/procedure.ts';
import type { AnswerKind, TaskDetail, TaskSummary } from '../../../contract/tasks.ts';
import { isBlank } from '../../../contract/merge-writing.ts';
import type { Writing } from '../../../contract/writing.ts';
import { PLAIN_REPLY_WARNING } from '../../../contract/task-decisions.ts';
import { isTerminal } from '../../../a2a/model/a2a-types.ts';
import { call, useApi } from '../../core/api.ts';
import { focusOn } from '../../core/focus.ts';
import { seenOf } from '../../core/seen.ts';
import { isOutgoing, nameOf } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { Row } from '../../core/view.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { Checkbox } from '../../ui/form.tsx';
import { Keys } from '../../ui/keys.tsx';
import { Callout } from '../../ui/status.tsx';
import { decisionToMake } from '../decisions/in-thread.tsx';
import { OfferChoices } from '../decisions/offer-choices.tsx';
import { rowOf } from '../list/use-rows.ts';
import type { RowChange } from '../list/use-selection.ts';
import styles from './composer.module.css';
import { Dock } from './dock.tsx';
import { stopEditing } from './draft-edits.ts';
import { Editor } from './editor.tsx';
import { KINDS } from './kinds.ts';
import { contentOf, useWriting } from './writing.ts';

function KindChoice({ kind, choose }: { kind: AnswerKind; choose: (kind: AnswerKind) => void }): ReactNode {
  return (
    <div className={styles.kinds} role="radiogroup" aria-label="Kind of answer">
      {(Object.keys(KINDS) as AnswerKind[]).map((each) => (
        <label key={each}>
          <input type="radio" name="kind" checked={each === kind} onChange={() => choose(each)} />
          {KINDS[each].name}
        </label>
      ))}
    </div>
  );
}

/** Says why what is in the composer cannot be sent. */
function UnsentAnswer({ task, isDeleted }: { task: TaskSummary; isDeleted: boolean }): ReactNode {
  const ui = useUi();
  const why =
    task.state === 'canceled' ? `${nameOf(task.contact)} canceled this task` : 'This task is finished';
  function discard(): void {
    ui.unsent.discard(task.id);
    if (isDeleted) ui.show({ taskId: null, reading: false });
    focusOn(isDeleted ? 'list' : 'thread');
  }
  return (
    <Callout tone="warn" actions={<Button onPress={discard}>Discard</Button>}>
      {isDeleted
        ? 'This task was deleted, so what you wrote was not sent. Copy it before you leave.'
        : `${why}, so what you wrote was not sent. It is kept here.`}
    </Callout>
  );
}

interface ComposerProps {
  row: Row;
  thread: TaskDetail[] | undefined;
  isDeleted: boolean;
  file: (rowChange: RowChange) => void;
}

export function Composer({ row, thread = [], isDeleted, file }: ComposerProps): ReactNode {
  const ui = useUi();
  const { task } = row;
  const { id } = task;
  const open = useWriting(id);
  const { writing, change, problem } = open;
  const { kind } = writing;
  const draft = useApi('drafts.get', { id }, task.hasDraft)?.draft;
  const edited = writing.draft?.isEditing ? writing.draft : undefined;
  const [closeThread, setCloseThread] = useState(false);

  const outgoing = isOutgoing(task);
  const finished = isTerminal(task.state);
  const sender = task.contact.kind === 'anonymous' ? 'the sender' : task.contact.name;
  const others = thread.filter(
    (other) =>
      other.id !== id &&
      !isTerminal(other.state) &&
      other.bucket !== 'requests' &&
      (kind === 'decline' || !decisionToMake(other)),
  );
  const canCloseThread = !outgoing && others.length > 0 && (kind === 'reply' || kind === 'decline');
  // A message in a finished outgoing task starts a new task in the same thread.
  const cannotBeAnswered = isDeleted || (finished && !outgoing);
  const canSend = !cannotBeAnswered && !problem && (!isBlank(writing) || (kind === 'decline' && !outgoing));
  const isOffered = !isBlank(writing) || (!cannotBeAnswered && (task.bucket !== 'requests' || task.sending));

  async function deliver(sent: Writing): Promise<Undoable> {
    const closes = canCloseThread && closeThread;
    const content = { ...contentOf(sent), seen: seenOf(row, ...(closes ? others.map(rowOf) : [])) };
    if (!outgoing)
      return call('tasks.answer', {
        ...content,
        id,
        kind: sent.kind,
        draft: edited,
        closeThread: closes,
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
    if (!canSend) return ui.say(problem ?? 'There is nothing to send yet');
    file({
      rows: [row],
      stays: outgoing || kind === 'update',
      change: () => ui.unsent.send(id, deliver),
      toastText: () => (outgoing ? `Sending to ${sender}` : KINDS[kind].done(sender)),
    });
  }

  const start = (chosen: AnswerKind) => () => {
    // R is also the way back into a half-written question, which must not become a final reply.
    if (chosen !== 'reply' || isBlank(writing)) change({ kind: chosen });
    ui.uncoverTask({ taskId: id, picked: true });
    focusOn('composer');
  };
  const canWrite = isOffered && !cannotBeAnswered;
  useCommands({
    'write.reply': canWrite && start('reply'),
    'write.ask': canWrite && !outgoing && start('ask'),
    'write.choices':
      canWrite &&
      !outgoing &&
      (() => ui.open(<OfferChoices row={row} text={kind === 'ask' ? writing.text : ''} file={file} />)),
    'write.update': canWrite && !outgoing && start('update'),
    'write.send': canWrite && send,
  });

  const words = KINDS[kind];
  const isPlainReply = kind === 'reply' && !isBlank(writing) && !writing.data?.trim();
  const asksDecision = decisionToMake(thread.find((each) => each.id === id)) !== undefined;
  return (
    <Dock isNeeded={isOffered}>
      {cannotBeAnswered && <UnsentAnswer task={task} isDeleted={isDeleted} />}
      {isPlainReply && asksDecision && <Callout tone="warn">{PLAIN_REPLY_WARNING}</Callout>}
      <Editor
        {...open}
        label="Message"
        placeholder={cannotBeAnswered ? '' : outgoing ? `Write to ${sender}` : words.prompt(sender)}
        above={
          !outgoing &&
          !cannotBeAnswered && (
            <div className={styles.above}>
              <KindChoice kind={kind} choose={(chosen) => change({ kind: chosen })} />
              {edited && (
                <Button
                  variant="quiet"
                  aria-label="Stop editing the draft"
                  onPress={() => {
                    change(stopEditing(writing, draft));
                    focusOn('composer');
                  }}
                >
                  <bdi>Editing {edited.author}’s draft</bdi>
                  <X />
                </Button>
              )}
            </div>
          )
        }
      >
        {kind === 'ask' && (
          <CommandButton command="write.choices" variant="quiet">
            Offer choices…
          </CommandButton>
        )}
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
            {outgoing ? 'Send' : words.action}
            <Keys command="write.send" />
          </Button>
        )}
      </Editor>
    </Dock>
  );
}
