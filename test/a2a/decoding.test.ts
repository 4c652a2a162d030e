import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { base64 } from '../../src/a2a/codecs/fields.ts';
import { messageIds } from '../../src/a2a/server/ids.ts';
import { parseJson } from '../../src/a2a/codecs/json.ts';

test('JSON with long strings in any place reads as JSON.parse reads it', async () => {
  const long = fc.constantFrom('a', '[', ':', '"', '\\', 'é').map((unit) => unit.repeat(40_000));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(long, fc.jsonValue({ maxDepth: 1 })),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.oneof(long, fc.constantFrom('a', '__proto__')), tie('value'), { maxKeys: 3 }),
    ),
  }));
  const property = fc.property(value, fc.nat(2), (given, indent) => {
    const text = JSON.stringify(given, null, indent);
    return JSON.stringify(parseJson(Buffer.from(text), {}), null, indent) === text;
  });
  await fc.assert(property, { seed: 9, numRuns: 150 });
  expect(() => parseJson(Buffer.from(`{"a":"${'a'.repeat(40_000)}`), {})).toThrow('not valid JSON');
});

test('base64 in any common form gives the same bytes, and a fault anywhere is refused', () => {
  for (const length of [0, 1, 2, 49_151, 49_152, 49_153, 100_000]) {
    const bytes = Buffer.alloc(length, 'ûÿ\u03ff');
    const standard = bytes.toString('base64');
    for (const form of [standard, bytes.toString('base64url'), standard.replaceAll(/.{76}/g, '$&\r\n')])
      expect(base64.parse(form) === standard).toBe(true);
    for (const fault of [`${standard}!`, `${standard}A`, `${standard}Ł`, `${standard}QQ==QUJD`])
      expect([length, fault.slice(-9), base64.safeParse(fault).success]).toEqual([
        length,
        fault.slice(-9),
        false,
      ]);
  }
});

test('a message keeps its id from one version to the next, and shares it with no other', () => {
  const origin = { agentId: 'agent', contactId: 'contact', nonce: null };
  const idOf = (data: any) =>
    messageIds(Buffer.from('secret'), origin, { messageId: 'm', role: 'ROLE_USER', parts: [{ data }] }, [])
      .operationId;
  const long = 'a'.repeat(40_000);
  expect(idOf({ b: [1, true, null, long], a: 'é' })).toBe('e63d83c1-4e44-4ff1-94fb-867208f1d77a');
  const alike = [
    '1',
    1,
    [1],
    [1, 1],
    [11],
    ['a', 'b'],
    ['a"1:b'],
    { a: 'b' },
    [[], []],
    [[[]]],
    null,
    'null',
    long,
    `${long}a`,
  ];
  expect(new Set(alike.map(idOf)).size).toBe(alike.length);
});
