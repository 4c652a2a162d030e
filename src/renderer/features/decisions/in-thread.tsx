// Where a task's decisions stand in its thread.
import type { ReactNode } from 'react';
import type { Part } from '../../../a2a/model/a2a-types.ts';
import { verdictsIn } from '../../../a2a/model/decisions/decision.ts';
import type { Draft } from '../../../contract/drafts.ts';
import { type Asked, decisionsOf, openDecisionOf, otherParts } from '../../../contract/task-decisions.ts';
import type { Entry, TaskDetail } from '../../../contract/tasks.ts';
import { useAtom } from '../../core/atom.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Muted } from '../../ui/layout.tsx';
import { AskedCard, DecidedCard } from './cards.tsx';

const known = new WeakMap<Entry[], Asked[]>();

function decisionsIn({ entries }: TaskDetail): Asked[] {
  if (!known.has(entries)) known.set(entries, decisionsOf(entries));
  return known.get(entries)!;
}

/** The decision that the owner can make now. A request is approved first. */
export function decisionToMake(task: TaskDetail | undefined): Asked | undefined {
  return task && !task.sending && task.bucket !== 'requests'
    ? openDecisionOf(task, decisionsIn(task))
    : undefined;
}

/** An entry's cards, and the parts that they do not show. The decision to make stands last, below any later message. */
export function useCards(
  task: TaskDetail,
  entry: Entry | undefined,
): { cards: ReactNode; parts: Part[]; isAnswer: boolean } {
  const isCurrent = useAtom(useUi().view, ({ taskId }) => taskId === task.id);
  if (!entry) return { cards: null, parts: [], isAnswer: false };
  const all = task.entries.includes(entry) ? decisionsIn(task) : decisionsOf([entry]);
  const asked = all.find((each) => each.entry === entry);
  const answered = all.find(({ answer }) => answer?.entry === entry);
  const isBelow = isCurrent && asked !== undefined && asked === decisionToMake(task);
  const cards = (
    <>
      {answered && (
        <DecidedCard questions={answered.decision.questions} verdicts={answered.answer!.verdicts} />
      )}
      {asked && !isBelow && <AskedCard questions={asked.decision.questions} />}
      {isBelow && entry !== task.entries.at(-1) && <Muted>Asked for the decision below.</Muted>}
    </>
  );
  return { cards, parts: otherParts(entry, all), isAnswer: answered !== undefined };
}

/** The decision that a local agent's draft proposes. */
export function Proposal({
  task,
  decided,
}: {
  task: TaskDetail | undefined;
  decided: NonNullable<Draft['decided']>;
}): ReactNode {
  const decision = task && decisionsIn(task).find(({ entry }) => entry.id === decided.entry)?.decision;
  const answer = decision && verdictsIn(decision, decided.parts);
  return answer && <DecidedCard questions={decision.questions} verdicts={answer.verdicts} />;
}
