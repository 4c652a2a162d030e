import { call, useApi } from '../../core/api.ts';
import { COMMAND_IDS } from '../../core/commands.ts';
import { focusOn } from '../../core/focus.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useAtom } from '../../core/atom.ts';
import { type Handlers, useCommands } from '../../core/use-commands.ts';
import { isListRoute, type Route } from '../../core/view.ts';
import { AddContact } from '../contacts/add-contact.tsx';
import { Invite } from '../contacts/invite.tsx';
import { useLabelCommands } from '../labels/use-label-commands.tsx';
import { Compose } from '../outbound/compose.tsx';
import { useRuleCommands } from '../rules/use-rule-commands.tsx';
import { useSearchCommands } from '../saved-searches/use-search-commands.tsx';
import { AddDevice } from '../settings/device-dialogs.tsx';
import { FilterPicker } from './filter-picker.tsx';
import { Help } from './help.tsx';
import { Palette } from './palette.tsx';
import { OutOfOfficeDialog } from '../out-of-office/out-of-office-dialog.tsx';

/** The commands that work everywhere. */
export function AppCommands(): null {
  const ui = useUi();
  const isFolder = useAtom(ui.view, ({ route }) => isListRoute(route) && route !== 'search');
  const status = useApi('status.get', {});
  const settings = useApi('settings.get', {});
  const note = useApi('outOfOffice.get', {})?.note;
  const journeys: Handlers = Object.fromEntries(
    COMMAND_IDS.filter((id) => id.startsWith('go.')).map((id) => [id, () => ui.go(id.slice(3) as Route)]),
  );
  useLabelCommands();
  useSearchCommands();
  useRuleCommands();
  useCommands({
    ...journeys,
    'list.filter': isFolder && (() => ui.open(<FilterPicker />)),
    'app.compose': () => ui.open(<Compose />),
    'app.search': () => {
      if (ui.view.get().route === 'search') ui.show({ reading: false, checked: new Map() });
      else ui.go('search');
      focusOn('search');
    },
    'app.undo': () => void ui.undo(),
    'app.addContact': () => ui.open(<AddContact />),
    'app.invite': () => ui.open(<Invite />),
    'app.pairDevice': () => ui.open(<AddDevice />),
    'app.palette': () => ui.open(<Palette />),
    'app.help': () => ui.open(<Help />),
    'app.copyAddress': status && (() => ui.copy(status.publicAddress ?? status.address, 'Address')),
    'app.toggleDoor':
      settings &&
      (() =>
        ui.act(
          () => call('settings.set', { doorClosed: !settings.doorClosed }),
          settings.doorClosed ? 'The door is open again' : 'The door is closed to anonymous callers',
        )),
    'app.away': note !== undefined && (() => ui.open(<OutOfOfficeDialog note={note} />)),
    'app.back': !!note && (() => ui.act(() => call('outOfOffice.end', {}), 'Welcome back')),
    'app.togglePause':
      settings &&
      (() =>
        ui.act(
          () => call('settings.set', { respondersPaused: !settings.respondersPaused }),
          settings.respondersPaused ? 'Responders are running again' : 'Responders are paused',
        )),
  });
  return null;
}
