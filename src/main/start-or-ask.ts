import { app, dialog, Notification, powerMonitor, shell } from 'electron';
import { dataFolder } from '../shared/data-folder.ts';
import { messageOf, IntrayError, type ErrorDetails } from '../shared/errors.ts';
import { type Service, serviceOptionsFromEnv, setInboxAside, startService } from '../service/service.ts';
import { stableCli } from './cli-command.ts';

/** What the next attempt does differently. */
interface Change {
  port?: number;
}

interface Choice {
  label: string;
  take(): Change;
}

interface Explanation {
  headline: string;
  advice?: string;
  /** The first choice is the default, so it must be harmless. */
  choices: Choice[];
}

const TRY_AGAIN: Choice = { label: 'Try Again', take: () => ({}) };
const ANOTHER_PORT: Choice = { label: 'Use Another Port', take: () => ({ port: 0 }) };
const SHOW_FOLDER: Choice = {
  label: 'Show Folder',
  take() {
    void shell.openPath(dataFolder());
    return {};
  },
};
const START_AFRESH: Choice = {
  label: 'Start Afresh',
  take() {
    console.error(`The damaged inbox is kept in ${setInboxAside(dataFolder())}.`);
    return {};
  },
};

const EXPLANATIONS: Record<NonNullable<ErrorDetails['startupFailure']> | 'other', Explanation> = {
  port: {
    headline: 'Intray cannot use its port',
    advice: 'An address at a relay stays the same on any port.',
    choices: [TRY_AGAIN, ANOTHER_PORT],
  },
  locked: {
    headline: 'This inbox is already open without a window',
    advice:
      'To open it here, stop “intray serve”. Your address works in the meantime, and all its mail will be here.',
    choices: [TRY_AGAIN],
  },
  newer: { headline: 'This inbox needs a newer Intray', choices: [SHOW_FOLDER] },
  damaged: {
    headline: 'This inbox is damaged',
    advice:
      'Start Afresh moves the damaged file into a folder beside it and opens an empty inbox. You can then restore a backup from Settings.',
    choices: [SHOW_FOLDER, START_AFRESH],
  },
  other: { headline: 'Intray could not start', choices: [TRY_AGAIN, SHOW_FOLDER] },
};

async function ask(error: unknown): Promise<Choice | undefined> {
  const startupFailure = error instanceof IntrayError ? error.details.startupFailure : undefined;
  const { headline, advice, choices } = EXPLANATIONS[startupFailure ?? 'other'];
  console.error(messageOf(error));
  const { response } = await dialog.showMessageBox({
    type: 'warning',
    title: 'Intray',
    message: headline,
    detail: [error instanceof IntrayError ? error.messageWithoutHint : messageOf(error), advice]
      .join('\n\n')
      .trim(),
    buttons: [...choices.map(({ label }) => label), 'Quit'],
    defaultId: 0,
    cancelId: choices.length,
    noLink: true,
  });
  return choices[response];
}

const IDLE_SECONDS = 120;

/** A locked screen is not active, however lately it was used. */
const isDesktopInUse = (): boolean => powerMonitor.getSystemIdleState(IDLE_SECONDS) === 'active';

/** Starts the service. While it cannot, tells the owner why and offers the ways forward. */
export async function startOrAsk(choice: Choice = TRY_AGAIN): Promise<Service> {
  try {
    const change = choice.take();
    return await startService({
      ...serviceOptionsFromEnv(),
      ...change,
      cliCommand: stableCli(),
      isDesktopInUse,
      // The upgrade blocks this thread, so no window could be drawn.
      onLongUpgrade: (body) => new Notification({ title: 'Intray', body }).show(),
    });
  } catch (error) {
    const next = await ask(error);
    if (next) return startOrAsk(next);
    app.exit(1);
    // The process is exiting, so this promise never resolves.
    return new Promise(() => {});
  }
}
