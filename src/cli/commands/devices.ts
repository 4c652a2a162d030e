import type { Device, NewDevice } from '../../contract/devices.ts';
import { command } from '../command.ts';
import { oneLine, table, when } from '../terminal.ts';
import { oneOf } from '../values.ts';

function stateOf({ expiresAt, mayAcceptHooks }: Device): string {
  const state = expiresAt === null ? 'paired' : `link open until ${when(expiresAt)}`;
  return mayAcceptHooks ? `${state}, accepts hooks` : state;
}

async function* printLink({ url, name, expiresAt }: NewDevice): AsyncGenerator<string> {
  const { renderUnicodeCompact } = await import('uqr');
  yield `${renderUnicodeCompact(url, { border: 2 })}\n\n${url}\n\n`;
  yield `Open this link on ${oneLine(name)} before ${when(expiresAt)}. It pairs whoever opens it first, so show it to nobody.`;
  if (url.startsWith('http:'))
    yield '\nIt works on this computer only. For a phone, first set web-url to your own HTTPS address for the web-port.';
}

export const deviceCommands = [
  command({
    name: 'devices add',
    summary: 'Print a link, and its QR code, that pairs a browser with this inbox',
    args: ['<name>'],
    notes: 'It needs the setting web-port. A browser on another computer or a phone also needs web-url.',
    examples: ['intray devices add phone'],
    run: ({ args: [name], call }) => call('devices.add', { name }),
    print: printLink,
  }),

  command({
    name: 'devices list',
    summary: 'List paired devices, with their last use',
    examples: ['intray devices list'],
    run: ({ call }) => call('devices.list', {}),
    print: (devices) =>
      devices.length === 0
        ? 'No devices yet. `intray devices add NAME` pairs one.'
        : table(
            devices.map((device) => [device.id, when(device.lastUsedAt), stateOf(device), device.name]),
            ['ID', 'LAST USED', 'STATE', 'NAME'],
          ),
  }),

  command({
    name: 'devices revoke',
    summary: 'Cut a device off at once',
    args: ['<device>'],
    examples: ['intray devices revoke phone'],
    run: ({ args: [id], call }) => call('devices.revoke', { id }),
    print: ({ name }) => `Revoked ${oneLine(name)}.`,
  }),

  command({
    name: 'devices ping',
    summary: 'Send a test ping to the address in the setting ping-url',
    examples: ['intray devices ping'],
    run: async ({ call }) => (await call('pings.test', {})) ?? { sent: true },
    print: () => 'Sent.',
  }),

  command({
    name: 'devices hooks',
    summary: "Stop a device from accepting hooks' requests",
    args: ['<device>', '<off>'],
    notes:
      'An agent can run commands too, so only the window or `intray serve --accept-hooks-on` turns this on.',
    examples: ['intray devices hooks phone off'],
    run: ({ args: [id, value], call }) =>
      call('devices.set', { id, mayAcceptHooks: oneOf('<off>', value, ['on', 'off']) === 'on' }),
    print: ({ name }) => `${oneLine(name)} cannot accept hooks' requests.`,
  }),
];
