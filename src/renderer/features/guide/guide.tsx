import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { call, useApi } from '../../core/api.ts';
import { useUi, useView } from '../../core/ui-controller.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { Code } from '../../ui/code.tsx';
import { FieldRow, Form, FormError, Submit, TextField } from '../../ui/form.tsx';
import { Inline, ScreenReaderOnly } from '../../ui/layout.tsx';
import { Page } from '../../ui/page.tsx';
import { RestoreButton } from '../settings/backup.tsx';
import styles from './guide.module.css';
import { isLocal } from '../../../contract/is-local.ts';

interface StepProps {
  title: string;
  about: string;
  done: boolean;
  action?: ReactNode;
  children?: ReactNode;
}

function Step({ title, about, done, action, children }: StepProps): ReactNode {
  return (
    <li className={classes(styles.step, done && styles.done)}>
      <span className={styles.number}>{done && <Check />}</span>
      <div className={styles.words}>
        <h3>
          {title} {done && <ScreenReaderOnly>(done)</ScreenReaderOnly>}
        </h3>
        <p>{about}</p>
      </div>
      {action}
      {children && <div className={styles.more}>{children}</div>}
    </li>
  );
}

/** What a new owner sees in place of an empty inbox. */
export function Guide(): ReactNode {
  const ui = useUi();
  const { route } = useView();
  const settings = useApi('settings.get', {});
  const status = useApi('status.get', {});
  const keys = useApi('keys.list', {});
  const progress = useApi('localRequests.progress', {});
  const question = useApi('tasks.list', { folder: 'waiting' })?.items.find(isLocal);
  const agent = useApi('agents.list', {})?.find(({ isDefault }) => isDefault);
  if (!settings || !status || !keys || !progress || !agent) return null;

  const hasHandle = settings.handleChosen;
  const takesIntroductions = agent.introductions || agent.policy === 'open';
  const sendTest = (): void => ui.act(async () => ui.openTask((await call('status.sendTestTask', {})).id));
  return (
    <Page title={route === 'guide' ? 'Getting started' : 'Inbox'}>
      <div className={styles.welcome}>
        <h2>Welcome to Intray</h2>
        <p>When an agent needs a decision from you, it waits here. Start with your own.</p>
      </div>
      <ol className={styles.steps}>
        <Step
          title="Attach an agent"
          about="Paste a few lines into Claude Code, Codex or any MCP host. It needs no key."
          done={progress.asked}
          action={
            <Button
              variant={progress.asked ? 'plain' : 'primary'}
              onPress={() => ui.go('settings', { section: 'local' })}
            >
              Attach an agent
            </Button>
          }
        />
        <Step
          title="Get a first question"
          about="Start the agent again, and tell it this."
          done={progress.asked}
        >
          {!progress.asked && <Code what="Prompt" text="Ask me in Intray what to work on next." />}
        </Step>
        <Step
          title="Answer it"
          about={
            question ? `${question.contact.name} is waiting for you.` : 'Your agent goes on with your answer.'
          }
          done={progress.answered}
          action={
            question && (
              <Button variant="primary" onPress={() => ui.openTask(question.id)}>
                Open the question
              </Button>
            )
          }
        />
      </ol>
      <h3 className={styles.next}>Then let other people’s agents reach you</h3>
      <ol className={styles.steps}>
        <Step title="Choose a handle" about="It is your name in your address." done={hasHandle}>
          {hasHandle ? (
            <Code what="Address" text={status.publicAddress ?? status.address} />
          ) : (
            <Form
              onSubmit={(values) =>
                call('settings.set', { handle: values.text('handle'), handleChosen: true })
              }
            >
              <FieldRow>
                <TextField
                  name="handle"
                  label="Handle"
                  defaultValue={settings.handle}
                  onFocus={({ target }) => target.select()}
                  required
                />
                <Submit>Use this handle</Submit>
              </FieldRow>
              <FormError />
            </Form>
          )}
        </Step>
        <Step
          title="Answer a first task"
          about="Send yourself one through your real address."
          done={progress.answeredMail}
          action={<Button onPress={sendTest}>Send a test task</Button>}
        />
        <Step
          title="Be reachable with the lid shut"
          about="A relay gives you a public address and holds your mail while you are away."
          done={status.publicAddress !== null}
          action={
            status.publicAddress === null && (
              <Button onPress={() => ui.go('settings', { section: 'address' })}>Connect a relay</Button>
            )
          }
        />
        <Step
          title="Connect with someone"
          about="Send a friend a link or paste theirs. A program gets a key."
          done={keys.length > 0}
          action={
            <Inline>
              <CommandButton command="app.addContact">Add a contact</CommandButton>
              <CommandButton command="app.invite">Invite a contact</CommandButton>
            </Inline>
          }
        />
        <Step
          title="Let people ask to connect"
          about="Anyone who has your address can then send a request, which waits for you to accept it."
          done={takesIntroductions}
          action={
            !takesIntroductions && (
              <Button
                onPress={() =>
                  ui.act(
                    () => call('agents.set', { agent: agent.id, introductions: true }),
                    'People can now ask to connect',
                  )
                }
              >
                Take requests
              </Button>
            )
          }
        />
      </ol>
      <div className={styles.moving}>
        Moving from another computer? <RestoreButton />
      </div>
    </Page>
  );
}
