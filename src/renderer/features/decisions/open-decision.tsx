// The card in which the owner makes a decision.
import { useQuery } from '@tanstack/react-query';
import { CircleX, Ellipsis, MessageSquareText } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import type { Question, Verdict } from '../../../a2a/model/decisions/model.ts';
import { loadPatterns } from '../../../a2a/model/decisions/patterns.ts';
import { type Problem, problemsWith } from '../../../a2a/model/decisions/validate.ts';
import { outcomeText } from '../../../a2a/model/decisions/words.ts';
import type { Asked } from '../../../contract/task-decisions.ts';
import type { TaskDetail } from '../../../contract/tasks.ts';
import { shortLine } from '../../../shared/owner-text.ts';
import { call, useApi } from '../../core/api.ts';
import type { CommandId } from '../../core/commands.ts';
import { isDevice } from '../../core/device.ts';
import { focusOn } from '../../core/focus.ts';
import { GLANCE_MS, isDoubledKey } from '../../core/gestures.ts';
import { seenOf } from '../../core/seen.ts';
import { hasModifier, isTextField } from '../../core/typing.ts';
import { useUi, useView } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { Row } from '../../core/view.ts';
import { Button } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { Keys } from '../../ui/keys.tsx';
import { Spacer } from '../../ui/layout.tsx';
import { DropMenu } from '../../ui/picker.tsx';
import { Callout } from '../../ui/status.tsx';
import type { RowChange } from '../list/use-selection.ts';
import { Countdown } from './countdown.tsx';
import styles from './decisions.module.css';
import { decisionToMake } from './in-thread.tsx';
import { type Input, parsed, soleChoice, useInputs, verdictOf } from './inputs.ts';
import { OwnVerdict, QuestionEditor } from './question-editor.tsx';
import { Revealed } from './values.tsx';

const FIRST_CONTROL = 'textarea, select, input:not([type=radio]), [role=switch]';

const IN_WORDS = {
  reject: { label: 'Reject with a reason…', icon: CircleX },
  respond: { label: 'Respond in words…', icon: MessageSquareText },
};

interface Props {
  row: Row;
  file: (rowChange: RowChange) => void;
}

function unreadable(questions: Question[], inputs: Input[]): Problem[] {
  return questions.flatMap(({ fields }, question) => {
    const { type, isEditing, entered } = inputs[question]!;
    return fields
      .filter(
        ({ kind, name }) =>
          type === 'accept' &&
          isEditing &&
          kind === 'json' &&
          entered.has(name) &&
          parsed(entered.get(name) as string) === undefined,
      )
      .map(({ name }) => ({ question, field: name, message: `${name} must be JSON.` }));
  });
}

function sendLabel(questions: Question[], inputs: Input[]): string {
  const [{ action, fields }, { type }] = [questions[0]!, inputs[0]!];
  if (questions.length > 1)
    return inputs.every((input) => input.type === 'accept') ? 'Approve all' : 'Send decisions';
  if (type !== 'accept') return type === 'reject' ? 'Reject' : 'Send response';
  return action === null && fields.length > 0 ? 'Submit' : 'Approve';
}

function Card({
  asked,
  row,
  file,
  dismiss,
  isUnseen,
}: Props & {
  asked: Asked;
  isUnseen: () => boolean;
  /** Given once it is no longer open. */ dismiss: (() => void) | undefined;
}): ReactNode {
  const ui = useUi();
  const { checked } = useView();
  const { task } = row;
  const { questions } = asked.decision;
  const [card, setCard] = useState<HTMLElement | null>(null);
  const [inputs, change] = useInputs(task.id, asked);
  const [wasTried, setTried] = useState(false);
  const [isInField, setInField] = useState(false);
  const hasPatterns = questions.some(({ fields }) =>
    fields.some((field) => 'pattern' in field && field.pattern),
  );
  const patterns = useQuery({ queryKey: ['patterns'], queryFn: loadPatterns, enabled: hasPatterns }).data;

  const needsRight = isDevice() && task.local === 'hook';
  const mayAccept = useApi('devices.self', {}, needsRight)?.mayAcceptHooks === true || !needsRight;

  const verdicts = questions.map((question, at) => verdictOf(question, inputs[at]!));
  const check = (): Problem[] => [
    ...unreadable(questions, inputs),
    ...problemsWith(questions, verdicts, patterns?.()),
  ];
  const problems = wasTried ? check() : [];

  function decide(given: Verdict[]): void {
    // If the list covers the card, the first press only shows it, so that nothing is decided unseen.
    if (ui.isTaskCovered()) return ui.commands.run('list.open');
    if (given.some(({ type }) => type === 'accept') && isUnseen()) return;
    file({
      rows: [row],
      change: () =>
        call('decisions.decide', { id: task.id, verdicts: given, seen: seenOf(row), undoable: true }),
      toastText() {
        const outcome = outcomeText(questions, given).slice(0, 200);
        // The next task is on show by then, so a bare "Approved" would seem to be about that one.
        return questions.some(({ action }) => action)
          ? outcome
          : `${outcome} · ${shortLine(task.subject, 60)}`;
      },
    });
  }

  function focusAfter(draw: () => void, selector: string): void {
    flushSync(() => {
      ui.uncoverTask({ picked: true });
      draw();
    });
    card?.querySelector<HTMLElement>(selector)?.focus();
  }

  function send(): void {
    if (check().length === 0) decide(verdicts);
    else focusAfter(() => setTried(true), '[aria-invalid=true], [data-invalid], [data-reason]');
  }

  const all = (way: keyof Question['allows']): boolean => questions.every(({ allows }) => allows[way]);
  const choice = soleChoice(questions);
  const isSingle = questions.length === 1;
  const { type, isEditing } = inputs[0]!;
  const isWriting = isSingle && type !== 'accept';
  const isAction = questions[0]!.action !== null;
  const write = (next: Verdict['type']) => () => focusAfter(() => change(0, { type: next }), '[data-reason]');
  const choose = (at: number): void =>
    choice?.options[at] && decide([{ type: 'accept', values: { [choice.name]: choice.options[at].value } }]);
  const actions = {
    'decision.accept': mayAccept && inputs.some((input) => input.type === 'accept') && !choice && send,
    'decision.edit':
      mayAccept &&
      isSingle &&
      isAction &&
      all('edit') &&
      !isWriting &&
      (() => focusAfter(() => change(0, { isEditing: true }), FIRST_CONTROL)),
    'decision.reject':
      all('reject') &&
      (() => (isWriting && type === 'reject' ? send() : decide(questions.map(() => ({ type: 'reject' }))))),
    'decision.rejectWithReason': isSingle && all('reject') && write('reject'),
  };
  // While rows are ticked the keys are theirs, and while the task is flagged, A releases it.
  const hasKeys = !dismiss && checked.size === 0;
  useCommands(
    hasKeys
      ? {
          ...actions,
          'decision.accept': !task.flagged && actions['decision.accept'],
          'decision.choose': choice && !isWriting && ((key) => choose(Number(key) - 1)),
        }
      : {},
  );

  function button(command: CommandId & keyof typeof actions, label: string): ReactNode {
    const run = actions[command];
    return (
      run && (
        <Button onPress={run}>
          {label}
          {hasKeys && !isInField && <Keys command={command} />}
        </Button>
      )
    );
  }

  const inWords = (['reject', 'respond'] as const)
    .filter((way) => isSingle && all(way) && type !== way && (mayAccept || way === 'reject'))
    // The menu gives the focus back to its button as it closes, so the field waits for its turn.
    .map((way) => ({ id: way, ...IN_WORDS[way], run: () => void setTimeout(write(way)) }));
  const isOpened = isSingle && (all('accept') || (isWriting && all('edit'))) && (isWriting || isEditing);
  const hasFields =
    !choice &&
    questions.some(({ action, fields }, at) => (action === null ? fields.length > 0 : inputs[at]!.isEditing));
  return (
    <section
      ref={setCard}
      className={classes(styles.card, styles.open)}
      aria-label="Decision"
      data-writing={hasFields || inputs.some((input) => input.type !== 'accept') || undefined}
      onFocus={({ target }) => setInField(isTextField(target))}
      onBlur={({ relatedTarget }) => relatedTarget?.closest('button') ?? setInField(false)}
      onKeyDownCapture={(event) => {
        if (event.key !== 'Enter' || !hasModifier(event.nativeEvent) || event.nativeEvent.isComposing) return;
        // Anywhere else this key sends the composer's text.
        event.preventDefault();
        event.stopPropagation();
        if (!dismiss && (!choice || isWriting)) send();
      }}
    >
      {questions.map((question, at) => {
        const shared = {
          question,
          input: inputs[at]!,
          change: (changed: Partial<Input>) => change(at, changed),
        };
        return (
          <QuestionEditor
            key={at}
            {...shared}
            problems={problems.filter((problem) => problem.question === at)}
            aside={!isSingle && <OwnVerdict {...shared} />}
          >
            {choice && (
              <div className={styles.choices}>
                {choice.description && (
                  <p className={styles.soft}>
                    <Revealed text={choice.description} />
                  </p>
                )}
                {choice.options.map(({ label }, index) => (
                  <button key={index} type="button" disabled={Boolean(dismiss)} onClick={() => choose(index)}>
                    <kbd aria-hidden>{index + 1}</kbd>
                    <bdi>
                      <Revealed text={label} />
                    </bdi>
                  </button>
                ))}
              </div>
            )}
          </QuestionEditor>
        );
      })}
      {!mayAccept && (
        <Callout tone="neutral">
          This device can only reject it. Approve it at your computer, or see Settings for how to allow it
          here.
        </Callout>
      )}
      {dismiss ? (
        <Callout tone="warn" actions={<Button onPress={dismiss}>Dismiss</Button>}>
          This decision is no longer open, so what you entered was not sent.
        </Callout>
      ) : (
        <footer>
          {((mayAccept && !choice) || isWriting) && (
            <Button variant="primary" onPress={send}>
              {sendLabel(questions, inputs)}
              {isInField ? (
                <Keys command="write.send" />
              ) : (
                hasKeys && !task.flagged && actions['decision.accept'] && <Keys command="decision.accept" />
              )}
            </Button>
          )}
          {!isEditing && button('decision.edit', 'Edit')}
          {!isWriting && button('decision.reject', isSingle ? 'Reject' : 'Reject all')}
          {isOpened ? (
            <Button
              variant="quiet"
              onPress={() => {
                change(0, isWriting ? { type: 'accept' } : null);
                focusOn('thread');
              }}
            >
              {isWriting ? 'Back' : 'Discard changes'}
            </Button>
          ) : (
            inWords.length > 0 && (
              <DropMenu choices={inWords}>
                <Button variant="quiet" icon={Ellipsis} aria-label="Other answers" />
              </DropMenu>
            )
          )}
          <Spacer />
          {task.deadline !== undefined && <Countdown deadline={task.deadline} />}
        </footer>
      )}
    </section>
  );
}

/** Once the owner is in one of its fields the card stays, whatever becomes of the task, until they leave it. */
export function OpenDecision({ detail, ...props }: Props & { detail: TaskDetail | undefined }): ReactNode {
  const open = decisionToMake(detail);
  const [inUse, setInUse] = useState<Asked>();
  const shown = inUse && inUse.entry.id !== open?.entry.id ? inUse : open;
  const latest = useRef<{ taskId?: string; entryId?: number; replacedAt: number }>({ replacedAt: -Infinity });
  const [taskId, entryId] = [detail?.id, open?.entry.id];
  useEffect(() => {
    if (entryId === undefined) return;
    const before = latest.current;
    const isReplaced = before.taskId === taskId && before.entryId !== entryId;
    latest.current = { taskId, entryId, replacedAt: isReplaced ? performance.now() : -Infinity };
  }, [taskId, entryId]);
  // The press was meant for the card before: the last task's, or the one that the sender has just replaced.
  const isUnseen = (): boolean => isDoubledKey() || performance.now() - latest.current.replacedAt < GLANCE_MS;
  if (!shown) return null;
  function dismiss(): void {
    setInUse(undefined);
    focusOn('thread');
  }
  return (
    <div
      role="presentation"
      onFocus={({ target }) => isTextField(target) && setInUse(shown)}
      onBlur={({ currentTarget, relatedTarget: next }) =>
        next && !currentTarget.contains(next) && setInUse(undefined)
      }
    >
      <Card
        key={shown.entry.id}
        asked={shown}
        {...props}
        isUnseen={isUnseen}
        dismiss={shown === open ? undefined : dismiss}
      />
    </div>
  );
}
