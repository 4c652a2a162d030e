// The owner API, which is behind the window, a paired browser, the command line and MCP.
import { DAY } from '../../src/shared/clock.ts';
import { langchain } from '../../test/decisions/samples.ts';
import { startIntray } from '../support/servers.ts';
import type { Rows, Setting } from './setting.ts';

function readRows({ call, anyId, word }: Setting): Rows {
  const list = (input: object) => () => call('tasks.list', input);
  return {
    'Owner: the Inbox, high priority first': list({}),
    'Owner: an empty folder': list({ folder: 'drafts' }),
    'Owner: Sent': list({ folder: 'sent' }),
    "Owner: a contact's history, both ways": list({ folder: 'all', contact: 'bo' }),
    'Owner: a label on half of all tasks': list({ folder: 'waiting', label: 'common' }),
    'Owner: a label on the 200 oldest': list({ folder: 'all', label: 'rare' }),
    'Owner: that label, for one contact': list({ folder: 'all', label: 'rare', contact: 'bo' }),
    "Owner: the folders' counts": () => call('tasks.counts', {}),
    "Owner: the labels' counts": () => call('labels.list', {}),
    'Owner: a thread': () => call('tasks.thread', { id: anyId() }),
    'Owner: export a thread': () => call('export.thread', { id: anyId() }),
    'Owner: search': () => call('search.tasks', { query: word() }),
    'Owner: Requests': () => call('requests.list', {}),
    'Owner: 220 contacts': () => call('contacts.list', {}),
    'Owner: the addresses written to': () => call('outbound.remotes', {}),
    'Owner: status': () => call('status.get', {}),
    'Owner: activity': () => call('activity.days', {}),
    'Owner: reminders': () => call('reminders.list', {}),
    'Owner: getting started': () => call('localRequests.progress', {}),
    'Owner: deliveries': () => call('webhooks.log', {}),
    'Owner: dead deliveries': () => call('webhooks.log', { state: 'dead' }),
    "Owner: one task's deliveries": () => call('webhooks.log', { task: anyId() }),
    "Owner: a rule's preview": { work: () => call('rules.preview', { match: `from:bo ${word()}` }), runs: 8 },
    'Owner: what a shorter retention would erase': {
      work: () => call('settings.previewDayLimits', { retentionDays: 7, unansweredDays: 7 }),
      runs: 3,
    },
    'Owner: what deleting an agent would do': () => call('agents.previewDeletion', { agent: 'main' }),
  };
}

function actionRows({ call, text, word, anyId, newTask, onNewTask }: Setting): Rows {
  const newTasks = (count: number) => Promise.all(Array.from({ length: count }, () => newTask()));
  return {
    'Owner: reply': onNewTask((id) => call('tasks.answer', { id, kind: 'reply', text: text() })),
    'Owner: reply, and undo': onNewTask(async (id) => {
      const { undo } = await call('tasks.answer', { id, kind: 'reply', text: text(), undoable: true });
      await call('undo.apply', { token: undo! });
    }),
    'Owner: reply to 50': {
      prepare: () => newTasks(50),
      work: (ids) => call('tasks.replyToMany', { ids, text: text() }),
      runs: 8,
    },
    'Owner: decide': {
      prepare: () => newTask({ parts: [{ data: langchain({ note: text(80) }) }] }),
      work: (id) => call('decisions.decide', { id, verdicts: [{ type: 'accept' }] }),
    },
    'Owner: label': () => call('tasks.label', { ids: [anyId()], add: ['timed'] }),
    'Owner: label 50': () =>
      call('tasks.label', { ids: [...new Set(Array.from({ length: 50 }, anyId))], add: ['timed'] }),
    'Owner: set a priority': onNewTask((id) => call('tasks.prioritize', { ids: [id], priority: 'low' })),
    'Owner: snooze': onNewTask((id) => call('tasks.snooze', { ids: [id], until: Date.now() + DAY })),
    'Owner: delete': onNewTask((id) => call('tasks.delete', { ids: [id] })),
    'Owner: add and remove a rule': async () => {
      const { id } = await call('rules.add', { match: `"${word()}"`, labels: ['ruled'] });
      await call('rules.remove', { id });
    },
    'Owner: go away, and come back': async () => {
      await call('outOfOffice.set', { until: Date.now() + DAY, text: text(80) });
      await call('outOfOffice.end', {});
    },
    'Owner: change a contact': () => call('contacts.set', { id: 'contact-7', waitSeconds: word().length }),
    'Owner: doctor': { work: () => call('doctor.run', {}), runs: 1 },
  };
}

function savedSearchRows({ call }: Setting): Rows {
  const counting = (query: string): Rows[string] => ({
    async prepare() {
      const [saved] = await call('searches.list', {});
      await call('searches.save', { id: saved?.id, name: 'Timed', query });
    },
    work: () => call('searches.counts', {}),
    runs: 8,
  });
  const queries = [
    'the',
    'zanzibar',
    'from:bo is:waiting',
    'label:old',
    'label:old the',
    'label:scattered invoice',
  ];
  return Object.fromEntries(
    queries.map((query) => [`Count of the saved search \`${query}\``, counting(query)]),
  );
}

/** Each introduction needs another inbox, which is started outside the time. */
function friendRows({ call, relayed, text }: Setting): Rows {
  let friends = 0;
  async function invitation(): Promise<string> {
    const friend = await startIntray();
    await friend.call('settings.set', { handle: `friend${++friends}` });
    await relayed.admit(friend);
    return (await friend.call('contacts.invite', {})).link;
  }
  async function accept(address: string): Promise<string> {
    const { id } = await call('contacts.add', { address });
    for (;;) {
      const { state, problem, address: theirs } = (await call('contacts.wait', { id, ms: 1000 })).connection!;
      if (problem) throw new Error(problem);
      if (state === 'connected') return theirs;
    }
  }
  let friend: Promise<string>;
  return {
    'Owner: use an invitation, until connected': { prepare: invitation, work: accept, runs: 1 },
    'Owner: write to that contact, until acknowledged': {
      prepare: () => (friend ??= invitation().then(accept)),
      async work(address) {
        const { id } = await call('outbound.send', { address, text: text() });
        await call('outbound.wait', { id, until: 'tried', ms: 20_000 });
      },
    },
  };
}

export const ownerRows = (setting: Setting): Rows => ({
  ...readRows(setting),
  ...actionRows(setting),
  ...savedSearchRows(setting),
  ...friendRows(setting),
});
