import { describe, expect, test } from 'vitest';
import { DAY } from '../../src/shared/clock.ts';
import { startTestService } from '../support/service.ts';
import { indexed, marked, send, subjects } from './support.ts';

/** What is found before the index has caught up must be what is found after. */
async function bothWays(inbox, check: () => Promise<void>) {
  await check();
  await indexed(inbox);
  await check();
}

describe('words', () => {
  const CASES: [text: string, query: string, marks: string[]][] = [
    ['Please review the Invoices', 'INVOI', ['Invoi']],
    ['Rendez-vous au Café Noël', 'cafe noel', ['Café', 'Noël']],
    ['Re\u0301sume\u0301 attached', 'résumé', ['Re\u0301sume\u0301']],
    ['Große Straße in Łódź', 'strasse lodz', ['Straße', 'Łódź']],
    ['İSTANBUL ışık', 'istanbul ISIK', ['İSTANBUL', 'ışık']],
    ['ΟΔΟΣ Αθηνάς', 'οδός', ['ΟΔΟΣ']],
    ['请把明天的会议改到下午', '会议', ['会议']],
    ['我家的猫很可爱', '猫', ['猫']],
    ['请用Python写脚本', 'python写', ['Python写']],
    ['ﾃﾞｰﾀﾍﾞｰｽの移行について', 'データベース', ['ﾃﾞｰﾀﾍﾞｰｽ']],
    ['주간보고서를 보냅니다'.normalize('NFD'), '보고서', ['보고서'.normalize('NFD')]],
    ['กรุณาส่งรายงานวันนี้', 'รายงาน', ['รายงาน']],
    ['مَرْحَبًا بالعالم', 'مرحبا', ['مَرْحَبًا']],
    ['कृपया किताब भेजें', 'किताब', ['किताब']],
    ['The ﬁnal “draft”—ready', 'final ready', ['ﬁnal', 'ready']],
    ['co\u00ADoperate', 'cooperate', ['co\u00ADoperate']],
    ['Ship it 🚀 now', '🚀', ['🚀']],
    ['Host 10.0.0.17 is down', '10.0.0.17', ['10.0.0.17']],
    ['Set max_retry_count higher', 'retry_count', ['retry_count']],
    ['the quick\r\nbrown fox', '“quick brown”', ['quick brown']],
    ['the error is: timeout', 'error is: timeout', ['error', 'is', 'timeout']],
  ];

  test('ignores case, accents and width in any script, and marks what matched', async () => {
    const inbox = await startTestService();
    const bo = await inbox.contact();
    const ids = [];
    for (const [text] of CASES) ids.push(await send(bo, text));
    await bothWays(inbox, async () => {
      for (const [index, [, query, marks]] of CASES.entries()) {
        const { items } = await inbox.call('search.tasks', { query });
        expect(
          items.map((hit) => [hit.id, marked(hit)]),
          query,
        ).toEqual([[ids[index], marks]]);
      }
      for (const query of ['voices', '"invoi"', '"brown quick"', '议会', '10.0.17', 'cafe fox', '', '?!'])
        expect(await subjects(inbox.call, query), query).toEqual([]);
    });
  });

  test('finds replies, data, file names, subjects, senders and ids', async () => {
    const inbox = await startTestService();
    const zoe = await inbox.contact('Zoë Park');
    const id = await send(zoe, '', {
      metadata: { subject: 'Quarterly numbers' },
      parts: [{ data: { note: 'first\nsecond' } }, { raw: 'aGk=', filename: 'budget_2027.xlsx' }],
    });
    await inbox.call('tasks.answer', { id, kind: 'reply', text: 'Approved by finance' });
    await bothWays(inbox, async () => {
      for (const query of [
        'second',
        'budget',
        'xlsx',
        'quarterly finance',
        'zoe budget',
        ` ${id.toUpperCase()} `,
      ])
        expect(await subjects(inbox.call, query), query).toEqual(['Quarterly numbers']);
      for (const [query, word] of Object.entries({ quarterly: 'Quarterly', 'quarterly finance': 'finance' }))
        expect((await inbox.call('search.tasks', { query })).items.map(marked), query).toEqual([[word]]);
      for (const query of ['messageId', 'ROLE_USER', zoe.contactId.replace('contact_', '§contact')])
        expect(await subjects(inbox.call, query), query).toEqual([]);
    });
  });

  test('cuts one line from a long message around the match', async () => {
    const inbox = await startTestService();
    await send(await inbox.contact(), `${'Größe é😀\n'.repeat(3000)}the Nadel\n\nhere ${'😀'.repeat(500)}`);
    const [hit] = (await inbox.call('search.tasks', { query: 'nadel' })).items;
    expect(marked(hit)).toEqual(['Nadel']);
    expect(hit.passage.text).toMatch(/^….* the Nadel here (?:😀)+…$/u);
    expect(hit.passage.text.length).toBeLessThan(200);
  });
});

test('operators', async () => {
  const inbox = await startTestService();
  const { call, clock } = inbox;
  const stranger = await inbox.stranger();
  await call('agents.create', { slug: 'billing' });
  const [bo, cy] = [await inbox.contact('Bo Lindqvist'), await inbox.contact('Cy', { agent: 'billing' })];
  const old = await send(bo, 'report one');
  await call('tasks.answer', { id: old, kind: 'decline', text: 'No' });
  clock.advance(3 * DAY);
  const today = new Date(clock.now()).toLocaleDateString('sv');
  await send(bo, '', { parts: [{ text: 'report two' }, { raw: 'aGk=', filename: 'a.txt' }] });
  await call('tasks.mark', { ids: [await send(cy, 'report three')], unread: false });
  await send(stranger, 'report four');

  await bothWays(inbox, async () => {
    for (const [query, expected] of Object.entries({
      report: 'four three two one',
      'from:bo': 'two one',
      'FROM: "bo lind': 'two one',
      'from:cy from:@a2a_anonymous': 'four three',
      'from:nobody': '',
      'agent:@ana/billing report': 'three',
      'agent:bil': 'three',
      'agent:nothing': '',
      'is:unread': 'four two',
      'is:unr is:open': 'two',
      'is:read is:waiting': 'three',
      'is:requests': 'four',
      'is:done': 'one',
      'is:rejected': 'one',
      'has:attachment': 'two',
      'report is:': 'four three two one',
      'before:yesterday': 'one',
      [`after:${today}`]: 'four three two',
      [`before:${today.replaceAll('-', '/')} report`]: 'one',
      'after:2d from:bo': 'two',
      'before:31.12.1999': '',
    })) {
      const found = await subjects(call, query);
      expect(found.join(' ').replaceAll('report ', ''), query).toBe(expected);
    }
  });

  for (const query of ['after:01/02/2027', 'before:2027-02-30', 'is:purple', 'has:wings'])
    expect((await call('search.tasks', { query })).problem, query).toContain(query.split(':')[0]);
});

test('pages show each task once, at its newest match', async () => {
  const inbox = await startTestService();
  const bo = await inbox.contact();
  const ids = [];
  for (let count = 0; count < 7; count++) ids.push(await send(bo, `Task ${count}\nkiwi`));
  await send(bo, 'more kiwi', { taskId: ids[1] });
  await send(bo, 'something else', { taskId: ids[2] });

  await bothWays(inbox, async () => {
    const found = [];
    let cursor: string | undefined;
    do {
      const page = await inbox.call('search.tasks', { query: 'kiwi', limit: 2, cursor });
      found.push(...page.items.map(({ id }) => ids.indexOf(id)));
      cursor = page.next ?? undefined;
    } while (cursor);
    expect(found).toEqual([1, 6, 5, 4, 3, 2, 0]);
  });
  await expect(inbox.call('search.tasks', { query: 'kiwi', cursor: 'x' })).rejects.toThrow('cursor');
});

test('a local agent finds only what it may read, and paging reveals nothing more', async () => {
  const inbox = await startTestService();
  const { call } = inbox;
  await call('agents.set', { agent: 'main', grant: 'draft' });
  const [bo, stranger] = [await inbox.contact(), await inbox.stranger()];
  await call('agents.create', { slug: 'private' });
  await call('agents.set', { agent: 'private', grant: 'none' });
  const request = await send(stranger, 'plum request');
  const dismissed = await send(stranger, 'plum dismissed');
  await call('tasks.decline', { ids: [dismissed] });
  await send(await inbox.contact('cy', { agent: 'private' }), 'plum private');
  const cleared = await send(bo, 'plum cleared');
  const agent = inbox.asAgent();

  await bothWays(inbox, async () => {
    expect(await subjects(call, 'plum')).toHaveLength(4);
    expect(await agent('search.tasks', { query: 'plum', limit: 1 })).toMatchObject({
      items: [{ id: cleared }],
      next: null,
    });
    for (const query of ['is:request', 'is:done', 'agent:private', 'from:cy', 'cy', 'dismissed', request])
      expect(await agent('search.tasks', { query }), query).toEqual({ items: [], next: null });
  });

  await call('requests.approve', { ids: [request] });
  await call('requests.quarantine', { ids: [cleared] });
  expect(await subjects(agent, 'plum')).toEqual(['plum request']);
});
