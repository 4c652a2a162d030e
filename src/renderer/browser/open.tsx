// Starts the page in a browser: pairs it if its link says so, and shows the inbox for as long as it is paired.
import type { Root } from 'react-dom/client';
import type { BridgeResult } from '../../contract/desktop.ts';
import { SECOND } from '../../shared/clock.ts';
import { forWindow, IntrayError } from '../../shared/errors.ts';
import { call } from '../core/api.ts';
import type { UiController } from '../core/ui-controller.ts';
import { startInbox } from '../start.tsx';
import { createBridge } from './bridge.ts';
import { Calls, OUT_OF_REACH, post } from './calls.ts';
import { Connection, retryDelay } from './connection.ts';
import { storeCredential, storedCredential } from './credential.ts';
import { fitBrowser } from './fit-browser.ts';
import { followHistory } from './history.ts';
import { forgetFiles, keepFiles } from './kept-files.ts';
import { KeptWriting, shareWritingWithTabs } from './kept-writing.ts';
import { OutOfReachNotice, Unpaired, Waiting } from './screens.tsx';

const PAIR_TIMEOUT_MS = 20 * SECOND;

/** A link's secret is in its fragment, which no proxy logs. */
const inLink = (name: 'pair' | 'ping'): string | null =>
  new URLSearchParams(location.hash.slice(1)).get(name);

const forgetLink = (): void => history.replaceState(history.state, '', location.pathname);

/** Returns why the link did not pair this browser, if it did not. */
async function pair(root: Root, code: string): Promise<string | undefined> {
  for (let failures = 0; ; failures++) {
    const result = await post('/pair', JSON.stringify({ code }), PAIR_TIMEOUT_MS);
    if (result) {
      forgetLink();
      if ('error' in result) return forWindow(IntrayError.fromJSON(result.error)).message;
      return void storeCredential(JSON.parse(result.json) as string);
    }
    root.render(<Waiting />);
    await new Promise((resolve) => setTimeout(resolve, retryDelay(failures)));
  }
}

function openPing(ui: UiController): void {
  const reference = inLink('ping');
  if (!reference) return;
  forgetLink();
  void ui.attempt(async () => {
    const { id } = await call('pings.open', { reference });
    ui.dialog.set(null);
    if (id) ui.openTask(id);
    else ui.go('waiting', { filter: {} });
  });
}

/** The service does not repeat the events that were missed, so everything is read again. */
function catchUpOnReturn(ui: UiController, { state }: Connection): void {
  state.subscribe(() => {
    if (state.get() !== 'connected') return;
    if (ui.toast.get()?.text === OUT_OF_REACH.message) ui.say('Your inbox is back. Try again now.');
    void ui.refresh();
    void ui.unsent.load();
  });
}

function reportRecovered(ui: UiController, sends: BridgeResult[]): void {
  const failed = sends.find((result) => 'error' in result);
  if (failed) ui.fail(forWindow(IntrayError.fromJSON(failed.error)));
  else if (sends.length > 0) ui.say('Your last message was sent');
}

/** Leaves nothing of the inbox in this browser. */
function forgetInbox(): void {
  localStorage.clear();
  sessionStorage.clear();
  void forgetFiles();
}

export async function openInBrowser(root: Root): Promise<void> {
  const connection = new Connection();
  const calls = new Calls(connection);
  const kept = new KeptWriting(calls);
  window.intray = createBridge(calls, kept, <OutOfReachNotice calls={calls} />);
  fitBrowser(connection);
  window.addEventListener('hashchange', () => inLink('pair') && location.reload());

  const code = inLink('pair');
  const problem = code ? await pair(root, code) : undefined;

  let hasStarted = false;
  connection.state.subscribe(() => {
    if (connection.state.get() === 'out-of-reach' && !hasStarted) root.render(<Waiting />);
    if (connection.state.get() !== 'unpaired') return;
    root.render(<Unpaired isRevoked={storedCredential() !== null} problem={problem} />);
    forgetInbox();
    // The page stores its writing as it closes. By then another tab may have been paired.
    window.addEventListener('pagehide', () => storedCredential() ?? forgetInbox());
  });
  connection.start();
  await connection.whenConnected();
  const recovered = await kept.recover();

  function prepare(ui: UiController): void {
    followHistory(ui);
    catchUpOnReturn(ui, connection);
    shareWritingWithTabs(ui.unsent);
    void ui.attempt(() => keepFiles(ui.unsent));
    reportRecovered(ui, recovered);
    openPing(ui);
    window.addEventListener('hashchange', () => openPing(ui));
  }
  hasStarted = true;
  root.render(startInbox(prepare));
}
