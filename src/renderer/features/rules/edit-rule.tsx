import { type ReactNode, useState } from 'react';
import type { Rule, RuleSettings } from '../../../contract/rules.ts';
import { DAY, HOUR } from '../../../shared/clock.ts';
import { call, useApi } from '../../core/api.ts';
import { formatDuration } from '../../core/format.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { FieldRow, Select, TextField, type Values } from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';
import { RulePreview } from './rule-preview.tsx';

const PRIORITIES = { same: 'Leave it', high: 'High', low: 'Low, with no notification' };
const RESPONDER = { usual: 'As usual', off: 'Does not run', on: 'Runs, whatever earlier rules say' };
const SNOOZES = {
  [HOUR]: 'An hour',
  [4 * HOUR]: '4 hours',
  [DAY]: 'A day',
  [3 * DAY]: '3 days',
  [7 * DAY]: 'A week',
};
const STEPS = {
  none: 'Leave it open',
  snooze: 'Snooze it',
  acknowledge: 'Acknowledge it',
  reply: 'Send a saved reply',
  decline: 'Decline it',
};
type Step = keyof typeof STEPS;

function answerFrom(step: Step, values: Values): RuleSettings['answer'] {
  if (step === 'reply') return { kind: step, savedReply: values.text('savedReply') };
  if (step === 'decline') return { kind: step, reason: values.text('reason') };
  return step === 'acknowledge' ? { kind: step } : null;
}

function SavedReplyField({ chosen }: { chosen: string | undefined }): ReactNode {
  const replies = useApi('savedReplies.list', {});
  if (!replies?.length) return null;
  const options = Object.fromEntries(replies.map(({ id, name }) => [id, name]));
  return <Select name="savedReply" label="Saved reply" options={options} defaultValue={chosen} />;
}

/** Makes a rule, which may start from a query, or changes one. */
export function EditRule({ rule, query = '' }: { rule?: Rule; query?: string }): ReactNode {
  const [match, setMatch] = useState(rule?.match ?? query);
  const [step, setStep] = useState<Step>(rule?.answer?.kind ?? (rule?.snoozeMs ? 'snooze' : 'none'));
  const hasResponder = Boolean(useApi('responders.list', {})?.length) || rule?.responder != null;
  const hasNoReplies = useApi('savedReplies.list', {})?.length === 0;
  const labelText = rule?.labels.join(', ') ?? '';
  const snoozeMs = rule?.snoozeMs ?? DAY;
  const isAnswered = step !== 'none' && step !== 'snooze';

  function save(values: Values): Promise<Rule> {
    if (step === 'reply' && hasNoReplies) throw new Error('Write a saved reply first, under Settings.');
    const [labels, priority, responder] = [
      values.text('labels'),
      values.text('priority'),
      values.text('responder'),
    ];
    const settings = {
      match,
      name: values.text('name'),
      // A label from the command line may have a comma in its name.
      labels:
        labels === labelText ? rule?.labels : labels.split(/[,，、]/).filter((name) => name.trim() !== ''),
      priority: priority === 'high' || priority === 'low' ? priority : null,
      snoozeMs: step === 'snooze' ? values.number('snoozeMs') : null,
      answer: answerFrom(step, values),
      responder: responder === 'on' || responder === 'off' ? responder === 'on' : null,
    } satisfies Partial<RuleSettings>;
    return rule ? call('rules.edit', { ...settings, id: rule.id }) : call('rules.add', settings);
  }

  return (
    <FormDialog
      title={rule ? 'Edit the rule' : 'New rule'}
      action={rule ? 'Save' : 'Add the rule'}
      done={rule ? 'Saved' : 'The rule will act on new tasks'}
      onSubmit={save}
    >
      <TextField
        name="match"
        label="When a new task matches"
        value={match}
        onChange={({ target }) => setMatch(target.value)}
        required
        autoFocus
      />
      <RulePreview match={match} />
      <FieldRow>
        <TextField name="labels" label="Labels" placeholder="billing, urgent" defaultValue={labelText} />
        <Select
          name="priority"
          label="Priority"
          options={PRIORITIES}
          defaultValue={rule?.priority ?? 'same'}
        />
      </FieldRow>
      <FieldRow>
        <Select label="Then" options={STEPS} value={step} onChange={setStep} />
        {step === 'snooze' && (
          <Select
            name="snoozeMs"
            label="For"
            options={{ [snoozeMs]: formatDuration(snoozeMs), ...SNOOZES } as Record<string, string>}
            defaultValue={String(snoozeMs)}
          />
        )}
        {step === 'reply' && (
          <SavedReplyField chosen={rule?.answer?.kind === 'reply' ? rule.answer.savedReply : undefined} />
        )}
        {step === 'decline' && (
          <TextField
            name="reason"
            label="Reason for the sender"
            placeholder="Optional"
            defaultValue={rule?.answer?.kind === 'decline' ? rule.answer.reason : ''}
          />
        )}
      </FieldRow>
      {isAnswered && (
        <Muted>
          {step === 'reply' && hasNoReplies
            ? 'You have no saved replies yet. Write one under Settings.'
            : `The sender is told at once, with no undo. ${step === 'decline' ? 'Decisions' : 'Requests, flagged mail and decisions'} still wait for you.`}
        </Muted>
      )}
      <FieldRow>
        {hasResponder && (
          <Select
            name="responder"
            label="Responder"
            options={RESPONDER}
            defaultValue={rule?.responder == null ? 'usual' : rule.responder ? 'on' : 'off'}
          />
        )}
        <TextField name="name" label="Name" placeholder="Optional" defaultValue={rule?.name} />
      </FieldRow>
    </FormDialog>
  );
}
