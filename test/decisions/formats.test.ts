import { describe, expect, test } from 'vitest';
import { choicesSchema, formContent } from '../../src/a2a/model/decisions/ask.ts';
import { answerParts, decisionIn, verdictsIn } from '../../src/a2a/model/decisions/decision.ts';
import { loadPatterns } from '../../src/a2a/model/decisions/patterns.ts';
import { problemsWith } from '../../src/a2a/model/decisions/validate.ts';
import { parseDateTime } from '../../src/shared/date-time.ts';
import {
  adkConfirmation,
  adkInput,
  agentInbox,
  BOOKING,
  form,
  langchain,
  REFUND,
  TWO_ACTIONS,
} from './samples.ts';

const read = (data) => decisionIn([{ data }]);
const accept = (values?) => ({ type: 'accept' as const, values });
const reject = (reason?) => ({ type: 'reject' as const, reason });
const EDITED = { ...REFUND, amount: 80 };
const confirmed = (response) => ({ id: 'adk-1', name: 'adk_request_confirmation', response });
const typed = (response) => ({ id: 'adk-2', name: 'adk_request_input', response });

describe('a decision', () => {
  test.each<[string, unknown, any[], unknown]>([
    [
      'a form, with its defaults',
      BOOKING,
      [accept({ name: 'Kim', day: '2027-03-31' })],
      { action: 'accept', content: { guests: 4, name: 'Kim', day: '2027-03-31' } },
    ],
    [
      'a form in snake case',
      { message: 'Go?', requested_schema: { type: 'object' } },
      [reject()],
      { action: 'decline' },
    ],
    ['LangChain, approved', langchain(), [accept()], { decisions: [{ type: 'approve' }] }],
    [
      'LangChain, with an edit that changes nothing',
      langchain(),
      [accept({ amount: 120 })],
      { decisions: [{ type: 'approve' }] },
    ],
    [
      'LangChain, edited',
      langchain(),
      [accept({ amount: 80 })],
      { decisions: [{ type: 'edit', editedAction: { name: 'refund', args: EDITED } }] },
    ],
    [
      'LangChain in Python',
      TWO_ACTIONS,
      [accept({ amount: 80 }), reject('No.')],
      {
        decisions: [
          { type: 'edit', edited_action: { name: 'refund', args: EDITED } },
          { type: 'reject', message: 'No.' },
        ],
      },
    ],
    [
      'agent-inbox, accepted',
      agentInbox(),
      [accept()],
      [{ type: 'accept', args: { action: 'refund', args: REFUND } }],
    ],
    [
      'agent-inbox in a list, edited',
      [agentInbox()],
      [accept({ amount: 80 })],
      [{ type: 'edit', args: { action: 'refund', args: EDITED } }],
    ],
    ['agent-inbox, rejected', agentInbox(), [reject()], [{ type: 'ignore', args: null }]],
    ['agent-inbox, with a reason', agentInbox(), [reject('No.')], [{ type: 'response', args: 'No.' }]],
    ['ADK, confirmed', adkConfirmation(), [accept()], confirmed({ confirmed: true })],
    ['ADK, rejected', adkConfirmation(), [reject()], confirmed({ confirmed: false })],
    [
      'ADK, with its payload edited',
      adkConfirmation({ amount: 120, fee: 2 }),
      [accept({ amount: 80 })],
      confirmed({ confirmed: true, payload: { amount: 80, fee: 2 } }),
    ],
    ['ADK, asking for text', adkInput(null), [accept({ result: 'Oslo' })], typed({ result: 'Oslo' })],
    [
      'ADK, asking for an object',
      adkInput({ type: 'OBJECT', properties: { city: { type: 'STRING' } } }),
      [accept({ city: 'Oslo' })],
      typed({ city: 'Oslo' }),
    ],
  ])('is answered in kind, and read back: %s', (_name, data, verdicts, expected) => {
    const decision = read(data);
    expect(problemsWith(decision.questions, verdicts)).toEqual([]);
    const parts = answerParts(decision, verdicts);
    expect(parts.map((part: any) => part.data)).toEqual([expected]);
    expect(answerParts(decision, verdictsIn(decision, parts).verdicts)).toEqual(parts);
  });

  const deep = Array.from({ length: 12 }).reduce((inner) => ({ not: inner }), {});
  test.each<[string, unknown]>([
    ['other data', { message: 'Hello', config: {} }],
    ['null', null],
    ['no actions', { actionRequests: [], reviewConfigs: [] }],
    ['an action with no rule', { ...langchain(), reviewConfigs: [] }],
    ['an action that allows nothing', langchain(REFUND, [])],
    ['a call with no id', { ...adkConfirmation(), id: null }],
    ['a remote $ref', form({ a: { $ref: 'https://example.com/a.json' } })],
    [
      'a $ref to itself',
      {
        message: '',
        requestedSchema: { properties: { a: { $ref: '#/$defs/a' } }, $defs: { a: { $ref: '#/$defs/a' } } },
      },
    ],
    ['a nested object', form({ a: { type: 'object' } })],
    ['a required field that is not there', form({}, ['a'])],
    ['a deep schema', form({ a: { type: 'string', not: deep } })],
    [
      'too many fields',
      form(Object.fromEntries(Array.from({ length: 101 }, (_, at) => [at, { type: 'string' }]))),
    ],
    [
      'a definition that many fields make huge',
      {
        message: '',
        requestedSchema: {
          properties: Object.fromEntries(Array.from({ length: 50 }, (_, at) => [at, { $ref: '#/$defs/a' }])),
          $defs: { a: { type: 'string', description: 'a'.repeat(1000) } },
        },
      },
    ],
    ['huge arguments', langchain({ text: 'a'.repeat(300_000) })],
  ])('is not seen in %s', (_name, data) => expect(read(data)).toBeUndefined());

  const booked = (values) => accept({ name: 'Kim', day: '2027-03-31', ...values });
  test.each<[unknown, any, string]>([
    [BOOKING, accept({ name: 'Kim' }), 'Day must be given'],
    [BOOKING, booked({ day: '2027-02-30' }), 'Day must be a date'],
    [BOOKING, booked({ guests: 2.5 }), 'a whole number'],
    [BOOKING, booked({ guests: 13 }), 'at most 12'],
    [BOOKING, booked({ room: 'Hall' }), 'one of "s", "h"'],
    [BOOKING, booked({ extras: ['Lunch', 'Lunch'] }), 'each once'],
    [langchain(), accept({ ammount: 80 }), 'has no “ammount”'],
    [langchain(), accept({ amount: '80' }), 'amount must be a number'],
    [langchain(REFUND, ['approve']), accept({ amount: 80 }), 'cannot be edited'],
    [langchain(REFUND, ['approve']), reject(), 'cannot be rejected'],
    [langchain(REFUND, ['edit']), accept(), 'only with an edit'],
    [adkConfirmation(), accept({ amount: 80 }), 'cannot be edited'],
  ])('refuses a verdict that does not fit (%#)', (data, verdict, words) =>
    expect(problemsWith(read(data).questions, [verdict])).toMatchObject([
      { message: expect.stringContaining(words) },
    ]),
  );

  test('checks a pattern that would never end in a backtracking engine', async () => {
    const { questions } = read(form({ code: { type: 'string', pattern: '^(a+)+$' } }));
    const check = async (code) => problemsWith(questions, [accept({ code })], (await loadPatterns())());
    expect(await check('aaa')).toEqual([]);
    expect(await check(`${'a'.repeat(200)}!`)).toHaveLength(1);
  });

  test('leaves alone a pattern that is slow to compile', async () => {
    const newMatcher = await loadPatterns();
    expect(newMatcher()('(?i)[B-\u{1E942}]', '!')).toBe(true);
    const mayMatch = newMatcher();
    expect(mayMatch('^\\pL+$', '!')).toBe(false);
    for (let count = 0; count < 3; count++) mayMatch(`[${'\\pL'.repeat(80)}](`, '');
    expect(mayMatch('^\\pL+$', '!')).toBe(true);
  });

  test('offers choices as a form, with text beside it', () => {
    const { text, data } = formContent('Which day?', choicesSchema(['Monday', 'Friday', 'Monday']));
    expect(text).toBe('Which day?\n\n1. Monday\n2. Friday');
    expect(answerParts(read(data), [accept({ choice: 'Friday' })])).toMatchObject([
      { data: { content: { choice: 'Friday' } } },
    ]);
  });

  test('has a deadline only in RFC 3339', () => {
    expect(parseDateTime('2027-03-31t19:00:00.123456+02:00')).toBe(Date.UTC(2027, 2, 31, 17, 0, 0, 123));
    for (const text of [
      '2027-03-31',
      '2027-03-31T17:00:00',
      '2027-02-30T17:00:00Z',
      '2027-13-01T17:00:00Z',
      'soon',
    ])
      expect(parseDateTime(text)).toBeUndefined();
  });
});
