import { call, useApi } from '../../core/api.ts';
import { COMMAND_IDS } from '../../core/commands.ts';
import { focusOn } from '../../core/focus.ts';
import { useSession } from '../../core/session.ts';
import { useStore } from '../../core/store.ts';
import { type Handlers, useCommands } from '../../core/use-commands.ts';
import { isListPlace, type Place } from '../../core/view.ts';
import { Invite } from '../contacts/invite.tsx';
import { Compose } from '../outbound/compose.tsx';
import { FilterPicker } from './filter-picker.tsx';
import { Help } from './help.tsx';
import { Palette } from './palette.tsx';

/** The commands that work everywhere. */
export function AppCommands(): null {
  const session = useSession();
  const isFolder = useStore(session.view, ({ place }) => isListPlace(place) && place !== 'search');
  const status = useApi('status.get', {});
  const settings = useApi('settings.get', {});
  const journeys: Handlers = Object.fromEntries(
    COMMAND_IDS.filter((id) => id.startsWith('go.')).map((id) => [
      id,
      () => session.go(id.slice(3) as Place),
    ]),
  );
  useCommands({
    ...journeys,
    'list.filter': isFolder && (() => session.open(<FilterPicker />)),
    'app.compose': () => session.open(<Compose />),
    'app.search': () => {
      if (session.view.get().place === 'search') session.show({ reading: false, checked: new Map() });
      else session.go('search');
      focusOn('search');
    },
    'app.undo': () => void session.undo(),
    'app.invite': () => session.open(<Invite />),
    'app.palette': () => session.open(<Palette />),
    'app.help': () => session.open(<Help />),
    'app.copyAddress': status && (() => session.copy(status.publicAddress ?? status.address, 'Address')),
    'app.toggleDoor':
      settings &&
      (() =>
        session.act(
          () => call('settings.set', { doorClosed: !settings.doorClosed }),
          settings.doorClosed ? 'The door is open again' : 'The door is closed to anonymous callers',
        )),
    'app.togglePause':
      settings &&
      (() =>
        session.act(
          () => call('settings.set', { respondersPaused: !settings.respondersPaused }),
          settings.respondersPaused ? 'Responders are running again' : 'Responders are paused',
        )),
  });
  return null;
}
