// `window.intray` for a paired browser: the owner API over HTTP, and the browser in place of Electron.
import type { ReactNode } from 'react';
import type { ProcedureName } from '../../contract/api.ts';
import type { BridgeInput, BridgeName, BridgeResult, DesktopName } from '../../contract/desktop.ts';
import { deviceMay } from '../../contract/device-rights.ts';
import { IntrayError, messageOf } from '../../shared/errors.ts';
import { isReadName } from '../core/api.ts';
import type { CommandId } from '../core/commands.ts';
import type { Calls } from './calls.ts';
import { picture, saveFile, saveThread, startOfFile, upload } from './files.ts';
import type { KeptWriting } from './kept-writing.ts';

/** With the cached reads, these wait for the inbox to be in reach, and no harm comes of a repeat. */
const REPEATABLE = new Set<string>([
  'composer.get',
  'composer.list',
  'export.thread',
  'files.read',
  'outbound.card',
  'outbound.remote',
  'pings.open',
  'requests.list',
  'search.tasks',
  'tasks.get',
] satisfies ProcedureName[]);

/** These carry what was typed in a composer. */
const SENDS = new Set<string>([
  'tasks.answer',
  'outbound.followUp',
  'outbound.send',
] satisfies ProcedureName[]);

/** The procedure without which a command is of no use. One that is not listed needs nothing that a device lacks. */
const NEEDS: Partial<Record<CommandId, ProcedureName>> = {
  'app.addContact': 'contacts.add',
  'app.invite': 'keys.create',
  'app.pairDevice': 'devices.add',
  'app.away': 'outOfOffice.set',
  'app.back': 'outOfOffice.end',
  'app.rules': 'rules.list',
  'app.toggleDoor': 'settings.set',
  'app.togglePause': 'settings.set',
  'go.agents': 'agents.set',
  'go.guide': 'settings.set',
  'introduction.accept': 'contacts.accept',
  'label.rename': 'labels.rename',
  'search.makeRule': 'rules.add',
  'task.makeRule': 'rules.add',
  'task.joinContact': 'contacts.join',
  'task.trust': 'contacts.trustSender',
};

type StandIns = { [Name in DesktopName]?: (input: BridgeInput<Name>, calls: Calls) => unknown };

const STAND_INS: StandIns = {
  'desktop.copy': ({ text }) => navigator.clipboard.writeText(text),
  'desktop.openLink': ({ url }) => void window.open(url, '_blank', 'noreferrer'),
  'desktop.saveFile': saveFile,
  'desktop.saveThread': ({ id, name }) => saveThread(id, name),
  'desktop.startOfFile': ({ address, bytes }, calls) => startOfFile(calls, address, bytes),
  'desktop.ready'() {},
  'desktop.setMenu'() {},
};

async function standIn(name: DesktopName, input: string, calls: Calls): Promise<BridgeResult> {
  try {
    const run = STAND_INS[name];
    if (!run)
      throw new IntrayError('forbidden', 'Do this in the Intray app, on the computer that has your inbox.');
    return { json: JSON.stringify((await run(JSON.parse(input) as never, calls)) ?? null) };
  } catch (error) {
    return {
      error: (error instanceof IntrayError ? error : new IntrayError('internal', messageOf(error))).toJSON(),
    };
  }
}

const isDesktopName = (name: BridgeName): name is DesktopName => name.startsWith('desktop.');

export function createBridge(calls: Calls, kept: KeptWriting, notice: ReactNode): Window['intray'] {
  const { listeners, state } = calls.connection;
  return {
    platform: /Mac|iPhone|iPad/.test(navigator.userAgent) ? 'darwin' : 'browser',
    call(name: BridgeName, given: unknown) {
      const input = typeof given === 'string' ? given : JSON.stringify(given);
      if (isDesktopName(name)) return standIn(name, input, calls);
      if (name === 'composer.save') return kept.save(input);
      if (SENDS.has(name)) return kept.send(name, input);
      return isReadName(name) || REPEATABLE.has(name)
        ? calls.repeatable(name, () => input)
        : calls.change(name, input);
    },
    listen(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    device: {
      may: deviceMay,
      mayRun: (id) => NEEDS[id] === undefined || deviceMay(NEEDS[id]),
      isOutOfReach: () => state.get() === 'out-of-reach',
      notice,
      upload: (file, options) => upload(calls, file, options),
      picture: (address, signal) => picture(calls, address, signal),
    },
  };
}
