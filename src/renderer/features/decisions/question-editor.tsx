// One action or form of the decision that the owner is making.
import { type ReactNode, useId } from 'react';
import { withOnlyChanges } from '../../../a2a/model/decisions/decision.ts';
import { member } from '../../../a2a/model/decisions/json.ts';
import type { Question, Verdict } from '../../../a2a/model/decisions/model.ts';
import type { Problem } from '../../../a2a/model/decisions/validate.ts';
import { Button } from '../../ui/button.tsx';
import { TextArea } from '../../ui/form.tsx';
import { Callout } from '../../ui/status.tsx';
import composer from '../composer/composer.module.css';
import { Asking } from './cards.tsx';
import styles from './decisions.module.css';
import { DecisionField } from './fields.tsx';
import { type Input, verdictOf } from './inputs.ts';
import { Values } from './values.tsx';

const NAMES: Record<Verdict['type'], string> = { accept: 'Approve', reject: 'Reject', respond: 'Respond' };

interface Props {
  question: Question;
  input: Input;
  problems: Problem[];
  change: (change: Partial<Input>) => void;
}

/** Each of several actions has its own verdict. */
export function OwnVerdict({
  question: { action, allows },
  input,
  change,
}: Omit<Props, 'problems'>): ReactNode {
  const name = useId();
  const types = (['accept', 'reject', 'respond'] as const).filter(
    (type) => allows[type] || (type === 'accept' && allows.edit),
  );
  return (
    <div className={styles.verdict}>
      {action !== null && allows.edit && input.type === 'accept' && !input.isEditing && (
        <Button variant="quiet" aria-label={`Edit ${action}`} onPress={() => change({ isEditing: true })}>
          Edit
        </Button>
      )}
      <div className={composer.kinds} role="radiogroup" aria-label={action ?? 'Form'}>
        {types.map((type) => (
          <label key={type}>
            <input type="radio" name={name} checked={type === input.type} onChange={() => change({ type })} />
            {NAMES[type]}
          </label>
        ))}
      </div>
    </div>
  );
}

/** `children` take the place of the fields. */
export function QuestionEditor({
  question,
  input,
  problems,
  change,
  aside,
  children,
}: Props & { aside: ReactNode; children: ReactNode }): ReactNode {
  const { action, fields, values } = question;
  const isAccepted = input.type === 'accept';
  const changes = action === null ? undefined : withOnlyChanges(question, verdictOf(question, input)).values;
  const rows = fields.map((field) => (
    <DecisionField
      key={field.name}
      question={question}
      field={field}
      entered={input.entered.get(field.name)}
      changed={member(changes, field.name)}
      problem={problems.find((problem) => problem.field === field.name)?.message}
      enter={(value) => change({ entered: new Map(input.entered).set(field.name, value) })}
    />
  ));
  const general = problems.find(({ field }) => field === undefined);
  return (
    <div className={styles.question}>
      <Asking question={question} aside={aside} />
      {isAccepted && (action === null || input.isEditing)
        ? children || (rows.length > 0 && <div className={styles.fields}>{rows}</div>)
        : action !== null && <Values values={values} fields={fields} />}
      {!isAccepted && (
        <TextArea
          label={input.type === 'reject' ? 'Reason' : 'Response'}
          placeholder={
            input.type === 'reject'
              ? 'Say why not, if you like'
              : 'The agent gets this in place of the action’s result'
          }
          data-reason
          value={input.reason}
          onChange={({ target }) => change({ reason: target.value })}
        />
      )}
      {general && <Callout tone="bad">{general.message}</Callout>}
    </div>
  );
}
