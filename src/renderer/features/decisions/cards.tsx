// A decision that cannot be made here and now, and what was decided.
import { Check, ListChecks, MessageSquareText, ShieldCheck, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { choiceOf, type Question, valuesOf, type Verdict } from '../../../a2a/model/decisions/model.ts';
import { fieldText, outcomeText } from '../../../a2a/model/decisions/words.ts';
import { classes } from '../../ui/classes.ts';
import styles from './decisions.module.css';
import { Revealed, Row, Values } from './values.tsx';

/** What is asked, in words, and all that cannot be changed. Markdown could hide some of it, so there is none. */
export function Asking({ question, aside }: { question: Question; aside?: ReactNode }): ReactNode {
  const { action, message, fixed, fields } = question;
  const words = message.trim() && (
    <p className={classes(styles.message, action === null && styles.title)} dir="auto">
      <Revealed text={message.trim()} />
    </p>
  );
  return (
    <>
      <header>
        {action === null ? <ListChecks /> : <ShieldCheck />}
        {action === null ? (
          words || <p className={styles.title}>A form to fill in</p>
        ) : (
          <p className={styles.title}>
            Approve{' '}
            <code>
              <Revealed text={action} />
            </code>
            ?
          </p>
        )}
        {aside}
      </header>
      {action !== null && words}
      <Values values={fixed} />
      {action !== null && Object.keys(fixed).length > 0 && fields.length > 0 && (
        <p className={styles.caption}>Sent with your approval</p>
      )}
    </>
  );
}

function FormOutline({ question }: { question: Question }): ReactNode {
  const choice = choiceOf(question);
  if (choice)
    return (
      <ol className={styles.options}>
        {choice.options.map(({ label }, at) => (
          <li key={at}>
            <Revealed text={label} />
          </li>
        ))}
      </ol>
    );
  return (
    <dl className={styles.rows}>
      {question.fields.map((field) => (
        <Row key={field.name} label={field.label}>
          <span className={styles.soft}>
            <Revealed text={[fieldText(field), field.description].filter(Boolean).join('. ')} />
          </span>
        </Row>
      ))}
    </dl>
  );
}

export function AskedCard({ questions }: { questions: Question[] }): ReactNode {
  return (
    <section className={styles.card} aria-label="What was asked">
      {questions.map((question, at) => (
        <div key={at} className={styles.question}>
          <Asking question={question} />
          {question.action === null ? (
            <FormOutline question={question} />
          ) : (
            <Values values={question.values} fields={question.fields} />
          )}
        </div>
      ))}
    </section>
  );
}

const ICONS = { accept: Check, reject: X, respond: MessageSquareText };

function Outcome({ question, verdict }: { question: Question; verdict: Verdict }): ReactNode {
  const Icon = ICONS[verdict.type];
  const { action, values, fields } = question;
  const changed = Object.entries(values).filter(([name]) => Object.hasOwn(verdict.values ?? {}, name));
  return (
    <div className={styles.question}>
      <header className={styles[verdict.type]}>
        <Icon />
        <p className={styles.title} dir="auto">
          <Revealed text={outcomeText([question], [verdict])} />
        </p>
      </header>
      {verdict.reason && (
        <p className={styles.message} dir="auto">
          <Revealed text={verdict.reason} />
        </p>
      )}
      {verdict.type === 'accept' && action !== null && (
        <Values values={Object.fromEntries(changed)} changes={verdict.values} fields={fields} />
      )}
      {verdict.type === 'accept' && action === null && !choiceOf(question) && (
        <Values values={valuesOf(question, verdict)} fields={fields} />
      )}
    </div>
  );
}

export function DecidedCard({
  questions,
  verdicts,
}: {
  questions: Question[];
  verdicts: Verdict[];
}): ReactNode {
  return (
    <section className={styles.card} aria-label="What was decided">
      {questions.map((question, at) => (
        <Outcome key={at} question={question} verdict={verdicts[at]!} />
      ))}
    </section>
  );
}
