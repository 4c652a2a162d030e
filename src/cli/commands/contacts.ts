import type { Contact } from '../../contract/contacts.ts';
import { command } from '../command.ts';
import { connectionLabel } from '../connection-text.ts';
import { table, when } from '../terminal.ts';
import { newKeyText, readContactLimits, contactLimitOptions } from '../contact-options.ts';
import { oneOf } from '../values.ts';

function contactTable(contacts: Contact[]): string {
  return table(
    contacts.map((contact) => [
      contact.id,
      contact.agent,
      contact.trust,
      contact.taskCount,
      contact.sendsPerMinute || 'any',
      contact.readsPerMinute || 'any',
      connectionLabel(contact),
      contact.name,
    ]),
    ['ID', 'AGENT', 'TRUST', 'TASKS', 'SENDS/MIN', 'READS/MIN', 'CONNECTION', 'NAME'],
  );
}

export const contactCommands = [
  command({
    name: 'contacts list',
    summary: 'List contacts',
    options: { agent: { value: 'SLUG', help: "only this agent's" } },
    examples: ['intray contacts list'],
    run: ({ options, call }) => call('contacts.list', options),
    print: contactTable,
  }),

  command({
    name: 'contacts set',
    summary: "Change a contact's trust, name or limits",
    args: ['<contact>'],
    options: {
      trust: { value: 'LEVEL', help: 'trusted, screened (into Requests) or blocked' },
      name: { value: 'NAME', help: 'a new name' },
      ...contactLimitOptions,
    },
    examples: [
      'intray contacts set bo --trust blocked',
      'intray contacts set @a2a_anonymous --sends-per-minute 5',
    ],
    run: ({ args: [id], options, call }) =>
      call('contacts.set', {
        id,
        name: options.name,
        trust: oneOf('--trust', options.trust, ['trusted', 'screened', 'blocked']),
        ...readContactLimits(options),
      }),
    print: (contact) => contactTable([contact]),
  }),

  command({
    name: 'contacts trust',
    summary: 'Trust the sender of a task; an anonymous one becomes a contact with a key',
    args: ['<task-id>'],
    options: {
      name: { value: 'NAME', help: 'what to call an anonymous sender' },
      offer: { help: 'send them the key in the task' },
      unblock: { help: 'lift their block, if they are blocked' },
    },
    examples: ['intray contacts trust TASK_ID --name bo --offer'],
    run: ({ args: [id], options, call }) => call('contacts.trustSender', { id, ...options }),
    print: (key) => (key ? newKeyText(key) : 'Their tasks now go straight to your inbox.'),
  }),

  command({
    name: 'refusals',
    summary: 'Show who was turned away, and why',
    examples: ['intray refusals'],
    run: ({ call }) => call('refusals.list', {}),
    print: (refusals) =>
      refusals.length === 0
        ? 'Nobody has been turned away.'
        : table(
            refusals.map(({ at, count, agent, contact, clientAddress, reason }) => [
              when(at),
              count,
              agent,
              contact ?? clientAddress,
              reason,
            ]),
            ['LATEST', 'TIMES', 'AGENT', 'WHO', 'WHY'],
          ),
  }),
];
