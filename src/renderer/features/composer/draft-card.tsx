import { Bot, Sparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Assistance, Draft } from '../../../contract/drafts.ts';
import type { TaskDetail } from '../../../contract/tasks.ts';
import { PLAIN_REPLY_WARNING } from '../../../contract/task-decisions.ts';
import { isTerminal } from '../../../a2a/model/a2a-types.ts';
import { call, useApi } from '../../core/api.ts';
import { focusOn } from '../../core/focus.ts';
import { formatMoment } from '../../core/format.ts';
import { revealHidden } from '../../../shared/hidden-characters.ts';
import { seenOf } from '../../core/seen.ts';
import { isOutgoing, nameOf } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { Row } from '../../core/view.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextArea } from '../../ui/form.tsx';
import { JsonTree } from '../../ui/json-tree.tsx';
import { Inline, Spacer } from '../../ui/layout.tsx';
import { PlainText } from '../../ui/markdown.tsx';
import { Callout } from '../../ui/status.tsx';
import { decisionToMake, Proposal } from '../decisions/in-thread.tsx';
import type { RowChange } from '../list/use-selection.ts';
import { AllowTurns } from '../thread/allowance.tsx';
import { FileView } from '../thread/file-view.tsx';
import { StatusLine } from '../thread/status-line.tsx';
import styles from './composer.module.css';
import { startEditing } from './draft-edits.ts';
import { GivenNotes } from './given-notes.tsx';
import { KINDS } from './kinds.ts';
import { useWriting } from './writing.ts';

function Redo({ id }: { id: string }): ReactNode {
  const ui = useUi();
  async function redo(note: string): Promise<void> {
    // The responder is given the draft as the owner has edited it.
    await ui.unsent.save();
    await call('drafts.redo', { id, note });
  }
  return (
    <FormDialog
      title="Have the responder draft it"
      action="Draft"
      onSubmit={(values) => redo(values.text('note'))}
    >
      <TextArea
        name="note"
        label="Note for the responder"
        placeholder="Shorter, and offer Friday instead"
        hint="Optional. The sender never sees it."
        autoFocus
      />
    </FormDialog>
  );
}

/** The status of local agents' work on a task that has no draft yet. */
function AgentsAtWork({ id, run, claim, canRedo, draft }: Assistance & { id: string }): ReactNode {
  const ui = useUi();
  const stop = (): void => ui.act(() => call('drafts.stop', { id }));
  if (run?.state === 'failed' || run?.state === 'interrupted')
    return (
      <Callout
        tone="warn"
        actions={
          <>
            <CommandButton command="draft.redo">Try again</CommandButton>
            <Button variant="quiet" onPress={stop}>
              Dismiss
            </Button>
          </>
        }
      >
        <strong>{run.state === 'failed' ? 'The responder failed.' : 'The responder was cut off.'}</strong>{' '}
        <p className={styles.error}>{run.error}</p>
      </Callout>
    );
  if (run)
    return (
      <StatusLine icon={Sparkles}>
        {run.state === 'queued' ? (run.error ?? 'Waiting for the responder…') : 'The responder is writing…'}{' '}
        <button type="button" onClick={stop}>
          Stop
        </button>
      </StatusLine>
    );
  if (claim)
    return (
      <StatusLine icon={Bot}>
        <bdi>{claim.by}</bdi> is working on this, until {formatMoment(claim.until)}
      </StatusLine>
    );
  return (
    canRedo &&
    !draft && (
      <StatusLine icon={Sparkles}>
        <button type="button" onClick={() => ui.commands.run('draft.redo')}>
          Have the responder draft a reply
        </button>
      </StatusLine>
    )
  );
}

function DraftView({
  draft,
  detail,
  isEdited,
}: {
  draft: Draft;
  detail: TaskDetail | undefined;
  isEdited: boolean;
}): ReactNode {
  const { kind, decided } = draft;
  return (
    <section className={styles.draft} aria-label="Draft">
      <header>
        <Sparkles />
        <span>
          <strong>
            Draft {draft.isFollowUp ? 'follow-up' : decided ? 'decision' : kind === 'ask' ? 'question' : kind}
          </strong>{' '}
          by <bdi>{draft.author}</bdi>
        </span>
        <time>{formatMoment(draft.savedAt)}</time>
      </header>
      {draft.stale && <Callout tone="warn">The sender has written again since this was drafted.</Callout>}
      {!decided && kind === 'reply' && draft.data === undefined && decisionToMake(detail) && (
        <Callout tone="warn">{PLAIN_REPLY_WARNING}</Callout>
      )}
      {/* The owner must see everything that will be sent, and Markdown can hide text. */}
      {decided ? <Proposal task={detail} decided={decided} /> : <PlainText text={revealHidden(draft.text)} />}
      {draft.links?.map((link) => (
        <PlainText key={link} text={link} />
      ))}
      {draft.data !== undefined && <JsonTree value={draft.data} />}
      {draft.files.map(({ name, size }, index) => (
        <FileView
          key={index}
          file={{ filename: name, size }}
          address={{ id: draft.id, version: draft.version, index }}
        />
      ))}
      <GivenNotes names={draft.notes} />
      <Inline>
        <CommandButton command="draft.send" variant={draft.stale ? 'plain' : 'primary'} showsKeys>
          {draft.stale ? 'Send it anyway' : 'Send draft'}
        </CommandButton>
        {!isEdited && <CommandButton command="draft.edit">Edit</CommandButton>}
        <CommandButton command="draft.redo">Redo…</CommandButton>
        {(draft.kind === 'ask' || draft.isFollowUp) && (
          <CommandButton command="draft.allowTurns" variant="quiet">
            Allow turns…
          </CommandButton>
        )}
        <Spacer />
        <CommandButton command="draft.discard" variant="quiet">
          Discard
        </CommandButton>
      </Inline>
    </section>
  );
}

export function DraftCard({
  row,
  detail,
  file,
}: {
  row: Row;
  detail: TaskDetail | undefined;
  file: (rowChange: RowChange) => void;
}): ReactNode {
  const ui = useUi();
  const { task } = row;
  const { id } = task;
  const applies = !isTerminal(task.state) && !task.sending && task.bucket !== 'requests';
  const known = useApi('drafts.get', { id }, applies);
  const assistance = applies ? known : undefined;
  const draft = assistance?.draft;
  const { writing, change } = useWriting(id);
  const isEdited = writing.draft?.isEditing === true && writing.draft.version === draft?.version;

  function edit(shown: Draft): void {
    change(startEditing(writing, shown));
    ui.uncoverTask();
    focusOn('composer');
  }

  function send({ version, kind, stale, decided, text }: Draft, turns?: number): void {
    // If the list covers the draft, the first press only shows it, so that nothing is sent unseen.
    if (ui.isTaskCovered()) return ui.commands.run('list.open');
    file({
      rows: [row],
      stays: kind === 'update' || isOutgoing(task),
      change: () =>
        call('drafts.send', {
          id,
          version,
          seen: seenOf(row),
          turns,
          sendStale: stale,
          undoable: true,
        }),
      toastText: () => (decided ? text : KINDS[kind].done(nameOf(task.contact))),
    });
  }

  useCommands({
    'draft.allowTurns':
      draft && !isEdited && task.contact.kind !== 'anonymous'
        ? () => ui.open(<AllowTurns send={(turns) => send(draft, turns)} />)
        : false,
    'draft.send': draft && !isEdited ? () => send(draft) : false,
    'draft.edit': draft && !draft.decided && !draft.isFollowUp ? () => edit(draft) : false,
    'draft.redo': assistance?.canRedo && (() => ui.open(<Redo id={id} />)),
    'draft.discard': draft
      ? () => ui.act(() => call('drafts.discard', { id, version: draft.version }), 'Draft discarded')
      : false,
  });

  if (!assistance) return null;
  return (
    <>
      {draft && <DraftView draft={draft} detail={detail} isEdited={isEdited} />}
      <AgentsAtWork id={id} {...assistance} />
    </>
  );
}
