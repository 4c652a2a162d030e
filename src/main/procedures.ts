// The handlers of the `desktop.*` procedures, which only Electron's main process can carry out.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { app, clipboard, dialog, shell } from 'electron';
import type { z } from 'zod';
import { type BridgeOutput, type DesktopName, desktopProcedures } from '../contract/desktop.ts';
import { threadMarkdown } from '../contract/read-in-pages.ts';
import { parseInput } from '../shared/parse-input.ts';
import { IntrayError } from '../shared/errors.ts';
import { canInstallCli, installCli } from './cli-command.ts';
import { markAsDownloaded } from './download-mark.ts';
import { safeFileName } from '../service/file-name.ts';
import { writeAtomically } from '../shared/write-atomically.ts';
import { setStartAtLogin, startsAtLogin } from './login.ts';
import { setMenu } from './menu.ts';
import type { ServiceHost } from './service-host.ts';
import type { InboxWindow } from './window.ts';
import { cancelSave, cancelUpload, saveFileAs, startOfText, uploadPiece } from './file-transfers.ts';

interface DesktopParts {
  host: ServiceHost;
  window: InboxWindow;
}

type Result<Name extends DesktopName> = BridgeOutput<Name> | (BridgeOutput<Name> extends null ? void : never);
type Handlers = {
  [Name in DesktopName]: (
    input: z.output<(typeof desktopProcedures)[Name]['input']>,
    parts: DesktopParts,
  ) => Result<Name> | Promise<Result<Name>>;
};

const LINK_PROTOCOLS = ['http:', 'https:', 'mailto:'];

async function askWhereToSave(window: InboxWindow, name: string): Promise<string | null> {
  const { canceled, filePath } = await dialog.showSaveDialog(window.show(), {
    defaultPath: join(app.getPath('downloads'), safeFileName(name)),
    properties: ['createDirectory', 'showOverwriteConfirmation'],
  });
  return canceled ? null : filePath;
}

const handlers: Handlers = {
  async 'desktop.saveFile'(input, { host, window }) {
    const file = await host.call('files.read', input);
    const path = await askWhereToSave(window, file.name);
    const report = (done: number | null): void => window.send({ type: 'saving', file: file.file, done });
    if (!path || !(await saveFileAs(host, file, path, report))) return null;
    await markAsDownloaded(path);
    return path;
  },
  'desktop.cancelSave': ({ file }) => cancelSave(file),
  'desktop.upload': (piece, { host }) => uploadPiece(host, piece),
  'desktop.cancelUpload': ({ upload }) => cancelUpload(upload),
  'desktop.startOfFile': ({ address, bytes }, { host }) => startOfText(host, address, bytes),
  async 'desktop.saveThread'({ id, name }, { host, window }) {
    const path = await askWhereToSave(window, name);
    if (path)
      await writeAtomically(path, (partialPath) =>
        writeFile(partialPath, threadMarkdown(host.call, id), { flag: 'wx' }),
      );
    return path;
  },
  async 'desktop.choosePath'({ purpose }, { window }) {
    const today = new Date().toLocaleDateString('sv');
    if (purpose === 'backup') return askWhereToSave(window, `intray-${today}.backup`);
    if (purpose === 'export') return askWhereToSave(window, `intray-${today}.jsonl`);
    const { filePaths } = await dialog.showOpenDialog(window.show(), { properties: ['openFile'] });
    return filePaths[0] ?? null;
  },
  'desktop.openLink'({ url }) {
    const link = URL.parse(url);
    if (!link || !LINK_PROTOCOLS.includes(link.protocol))
      throw new IntrayError('invalid_params', 'Only http, https and mailto links can be opened.', {
        field: 'url',
      });
    return shell.openExternal(link.href);
  },
  async 'desktop.openNotes'(input, { host }) {
    const { folder } = await host.call('notes.list', input);
    const error = await shell.openPath(folder);
    if (error) throw new IntrayError('unavailable', `${folder} could not be opened: ${error}`);
  },
  'desktop.copy': ({ text }) => clipboard.writeText(text),
  'desktop.info': () => ({ startsAtLogin: startsAtLogin(), canInstallCli: canInstallCli() }),
  'desktop.startAtLogin': ({ on }) => setStartAtLogin(on),
  'desktop.installCli': installCli,
  async 'desktop.restore'(request, { host, window }) {
    await host.restore(request);
    // After the answer has gone, so that the page sees its call succeed.
    setImmediate(() => window.native?.reload());
  },
  'desktop.ready': (_, { window }) => window.markReady(),
  'desktop.unload': ({ state }, { window }) => window.unload(state),
  'desktop.setMenu': ({ commands }, { window }) => setMenu(window, commands),
};

export function isDesktopName(name: string): name is DesktopName {
  return Object.hasOwn(desktopProcedures, name);
}

export async function callDesktop(parts: DesktopParts, name: DesktopName, input: unknown): Promise<unknown> {
  return handlers[name](parseInput(desktopProcedures[name].input, input) as never, parts);
}
