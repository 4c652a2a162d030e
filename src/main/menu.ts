import { app, type BrowserWindow, clipboard, Menu, type MenuItemConstructorOptions as Item } from 'electron';
import type { BridgeInput } from '../contract/desktop.ts';
import { dictionaryItems, spellingItems } from './spelling.ts';
import type { InboxWindow } from './window.ts';

type Command = BridgeInput<'desktop.setMenu'>['commands'][number];

const SEPARATOR: Item = { type: 'separator' };

export function setMenu(window: InboxWindow, commands: Command[]): void {
  const isMac = process.platform === 'darwin';

  function toItem({ id, label, keys }: Command): Item {
    // The window handles the keys. macOS binds every key that a menu shows, and a bare `e` would fire while typing.
    const showsKeys = keys !== undefined && (!isMac || /^(Cmd|Command)/.test(keys));
    return {
      id,
      label: label.replaceAll('&', '&&'),
      ...(showsKeys && { accelerator: keys, registerAccelerator: false }),
      click: () => window.showAndSend({ type: 'command', id }),
    };
  }
  const itemsOf = (menu: Command['menu']): Item[] =>
    commands.filter((command) => command.menu === menu).map(toItem);
  const onMac = (...items: Item[]): Item[] => (isMac ? items : []);
  const elsewhere = (...items: Item[]): Item[] => (isMac ? [] : items);

  const template: Item[] = [
    ...onMac({ role: 'appMenu' }),
    {
      label: '&File',
      submenu: [
        ...itemsOf('file'),
        SEPARATOR,
        { role: 'close', label: 'Close Window' },
        ...elsewhere({ role: 'quit', accelerator: 'Ctrl+Q' }),
      ],
    },
    {
      label: '&Edit',
      submenu: [
        { role: 'undo' },
        { role: 'redo' },
        SEPARATOR,
        { role: 'cut' },
        { role: 'copy' },
        { role: 'paste' },
        { role: 'selectAll' },
        ...elsewhere(SEPARATOR, ...dictionaryItems(window)),
      ],
    },
    {
      label: '&View',
      submenu: [
        ...itemsOf('view'),
        SEPARATOR,
        { role: 'resetZoom' },
        { role: 'zoomIn', accelerator: 'CmdOrCtrl+=' },
        { role: 'zoomOut' },
        SEPARATOR,
        { role: 'togglefullscreen' },
        { role: 'toggleDevTools', visible: !app.isPackaged },
      ],
    },
    { label: '&Task', submenu: itemsOf('task') },
    { label: '&Reply', submenu: itemsOf('reply') },
    { label: '&Go', submenu: itemsOf('go') },
    ...onMac({ role: 'windowMenu' }),
    { label: '&Help', role: 'help', submenu: [...itemsOf('help'), ...elsewhere({ role: 'about' })] },
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}

export function addContextMenu(native: BrowserWindow): void {
  native.webContents.on('context-menu', (_, target) => {
    const { editFlags, isEditable, linkURL, selectionText } = target;
    const items = spellingItems(native.webContents, target);
    if (isEditable) items.push({ role: 'cut', enabled: editFlags.canCut });
    if (isEditable || selectionText) items.push({ role: 'copy', enabled: editFlags.canCopy });
    if (isEditable) items.push({ role: 'paste', enabled: editFlags.canPaste }, { role: 'selectAll' });
    if (linkURL) items.push({ label: 'Copy Link', click: () => void clipboard.writeText(linkURL) });
    if (items.length > 0) Menu.buildFromTemplate(items).popup({ window: native });
  });
}
