import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { threadMarkdown } from '../../contract/read-in-pages.ts';
import { formatBytes } from '../../shared/limits.ts';
import { pausesText, resumedText } from '../../shared/owner-text.ts';
import { IntrayError } from '../../shared/errors.ts';
import { createClient } from '../client.ts';
import { type Command, command } from '../command.ts';
import { isFolder, pathFrom } from '../paths.ts';
import { counted, showing, showProgress, showShare, when } from '../terminal.ts';
import { writePieces } from '../write-file.ts';

const PASSPHRASE_NOTE = 'The passphrase comes from INTRAY_PASSPHRASE, a prompt, or standard input.';
const overwrite = { help: 'replace the file if it exists' };

/** Given a folder, returns a file in it that is named after today's date. */
function destinationFrom(rawInput: string, ending: string, mayOverwrite: boolean): string {
  const given = pathFrom(rawInput);
  const path = isFolder(rawInput) ? join(given, `intray-${when(Date.now())?.slice(0, 10)}.${ending}`) : given;
  if (!mayOverwrite && existsSync(path))
    throw new IntrayError('conflict', `${path} exists. Choose another name, or add --overwrite.`);
  return path;
}

type Exported = { markdown: AsyncIterable<string> } | { path: string; tasks?: number };

/** The program ends the last line itself. */
async function* withoutLastBreak(pages: AsyncIterable<string>): AsyncGenerator<string> {
  let held = '';
  for await (const page of pages)
    if (page !== '') {
      yield held + page.slice(0, -1);
      held = '\n';
    }
}

async function* markdownJson(pages: AsyncIterable<string>): AsyncGenerator<string> {
  yield '{"markdown":"';
  for await (const page of pages) yield JSON.stringify(page).slice(1, -1);
  yield '"}';
}

async function withProgress<Result>(
  home: string,
  doing: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const stop = await createClient(home).listen((event) => {
    if (event.type === 'progress') showShare(doing, event.done, event.total);
  });
  return work().finally(() => {
    stop();
    showProgress(null);
  });
}

export const backupCommands: Command[] = [
  command({
    name: 'backup',
    summary: 'Write the whole inbox to one encrypted file',
    args: ['<file>'],
    options: { overwrite },
    notes: `Intray keeps running meanwhile. ${PASSPHRASE_NOTE}\nWithout it, nobody can open the backup.`,
    examples: ['intray backup ~/Documents/intray.backup'],
    async run({ args: [file], options, call, home }) {
      const path = destinationFrom(file, 'backup', options.overwrite);
      const { readPassphrase } = await import('../passphrase.ts');
      return withProgress(home, 'Backing up', async () =>
        call('backup.write', { ...options, path, passphrase: await readPassphrase({ isNew: true }) }),
      );
    },
    print: ({ path, bytes }) => `Backed up to ${path} (${formatBytes(bytes)}). Keep the passphrase safe.`,
  }),

  command({
    name: 'restore',
    summary: 'Bring an inbox back from a backup',
    args: ['<file>'],
    options: { replace: { help: 'set aside the inbox that is already here' } },
    notes: `Quit Intray first. ${PASSPHRASE_NOTE}\nAn up-to-date backup takes over your address when it starts. An older one waits for \`intray resume\`.`,
    examples: ['intray restore ~/Documents/intray.backup'],
    async run({ args: [file], options: { replace }, home }) {
      const { restoreInbox } = await import('../../service/restore.ts');
      const { readPassphrase } = await import('../passphrase.ts');
      const stopped = new AbortController();
      const restored = await restoreInbox({
        home,
        replace,
        path: pathFrom(file),
        signal: stopped.signal,
        onProgress: (done, total) => showShare('Restoring', done, total),
        async passphrase() {
          const passphrase = await readPassphrase({ isNew: false });
          // From here on, Ctrl-C must first remove the half-written copy.
          process.once('SIGINT', () => stopped.abort());
          return passphrase;
        },
      }).finally(() => showProgress(null));
      return { home, ...restored };
    },
    print: ({ home, replaced }) =>
      [
        `Restored into ${home}.`,
        ...(replaced ? [`The inbox that was there is now in ${replaced}.`] : []),
        'Open Intray, or run `intray serve`. Responders, webhooks and the outbox are paused until you have looked',
        'it over: resume them in the window, or with `intray resume`. A backup that is behind takes no mail until then.',
      ].join('\n'),
  }),

  command({
    name: 'resume',
    summary: 'Carry on after a restore, or take the address back from another copy of this inbox',
    notes: 'An inbox that is behind first recovers its recent tasks and replies from the relay.',
    examples: ['intray resume'],
    async run({ call }) {
      const { recovered } = await showing('Resuming', call('relay.resume', {}));
      return { ...(await call('settings.endRestorePauses', {})), recovered };
    },
    print: ({ recovered, ...paused }) =>
      recovered === null ? pausesText(paused) : `${resumedText(recovered)}\n${pausesText(paused)}`,
  }),

  command({
    name: 'export',
    summary: 'Write every task as A2A JSON Lines, or one thread as Markdown',
    args: ['[file]'],
    options: { thread: { value: 'ID', help: "only this task's thread, as Markdown" }, overwrite },
    notes: 'An export is not encrypted, and cannot be restored. With no file, a thread is printed.',
    examples: ['intray export tasks.jsonl', 'intray export --thread TASK_ID thread.md'],
    async run({ args: [file], options: { thread, ...options }, call, home }): Promise<Exported> {
      if (thread !== undefined) {
        // An unknown id must fail before any output has begun.
        await call('tasks.get', { id: thread });
        const markdown = threadMarkdown(call, thread);
        if (file === undefined) return { markdown };
        const path = destinationFrom(file, 'md', options.overwrite);
        await showing('Exporting', writePieces(path, markdown, { ...options, mode: 0o600 }));
        return { path };
      }
      if (file === undefined)
        throw new IntrayError(
          'invalid_request',
          'Name the file to write, as in `intray export tasks.jsonl`.',
        );
      const path = destinationFrom(file, 'jsonl', options.overwrite);
      return withProgress(home, 'Exporting', () => call('export.all', { ...options, path }));
    },
    printJson: (result) => ('markdown' in result ? markdownJson(result.markdown) : JSON.stringify(result)),
    print(result) {
      if ('markdown' in result) return withoutLastBreak(result.markdown);
      return `Wrote ${result.tasks === undefined ? 'the thread' : counted(result.tasks, 'task')} to ${result.path}.`;
    },
  }),
];
