import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Base64Decoder } from '../../src/a2a/codecs/base64.ts';
import { JsonStreamParser } from '../../src/a2a/codecs/json-stream.ts';
import { memoryFiles } from '../../src/relay/away/memory-files.ts';
import { messageIds } from '../../src/a2a/server/ids.ts';
import { readJson } from '../../src/shared/json.ts';
import { LIMITS } from '../../src/shared/limits.ts';
import { EXACT } from './conformance/exact-content.ts';
import { parseJson } from '../../src/a2a/codecs/json.ts';

async function parseInChunks(text: string, chunkBytes: number) {
  const [bytes, parser] = [Buffer.from(text), new JsonStreamParser(memoryFiles())];
  for (let at = 0; at < bytes.length; at += chunkBytes)
    await parser.write(bytes.subarray(at, at + chunkBytes));
  return parser.end();
}

test('JSON that is cut anywhere, sound or damaged, reads as it does whole', async () => {
  const odd = fc.constantFrom('\\', '\\\\u', '"', '\u0001', 'é😀', '\ud800', '__proto__');
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 3 }),
    fc.dictionary(
      fc.constantFrom('__proto__', 'é"'),
      fc.array(odd).map((units) => units.join('')),
    ),
  );
  const damage = fc.constantFrom('', '', '', ...',:"[]{}\\\n 0e-x\u00a0'.split(''));
  const property = fc.asyncProperty(
    value,
    fc.nat(2),
    damage,
    fc.nat(),
    fc.nat(1),
    fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 10, max: 200 })),
    async (given, indent, added, place, removed, chunkBytes) => {
      const sound = JSON.stringify(given, null, indent);
      const at = place % (sound.length + 1);
      const text = (sound.slice(0, at) + added + sound.slice(at + removed)).toWellFormed();
      const outcome = (read: () => unknown) =>
        Promise.resolve()
          .then(read)
          .then(JSON.stringify, () => 'refused');
      expect(await outcome(() => parseInChunks(text, chunkBytes))).toBe(await outcome(() => readJson(text)));
    },
  );
  await fc.assert(property, { seed: 9, numRuns: 3000 });
});

test('the limits on depth and values are the same wherever a body is cut', async () => {
  const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
  const pairs = (count: number) => `[${Array(count).fill('[",",0]').join()}]`;
  for (const chunkBytes of [50, 65_536]) {
    await parseInChunks(nested(LIMITS.jsonDepth), chunkBytes);
    await expect(parseInChunks(nested(LIMITS.jsonDepth + 1), chunkBytes)).rejects.toThrow('nested');
    expect(await parseInChunks(pairs(33_333), chunkBytes)).toHaveLength(33_333);
    await expect(parseInChunks(pairs(33_334), chunkBytes)).rejects.toThrow('100000 values');
  }
});

test('a raw line break is refused in a string of any length, and in a file', async () => {
  for (const length of [10, 40_000, 400_000])
    for (const name of ['text', 'raw']) {
      const text = `{"message":{"parts":[{"${name}":"${'a'.repeat(length)}\n"}]}}`;
      expect(() => parseJson(Buffer.from(text), {})).toThrow('not valid JSON');
      await expect(parseInChunks(text, 65_536)).rejects.toThrow('not valid JSON');
    }
});

test('base64 in any common form gives the same bytes wherever it is cut, and a fault anywhere is refused', () => {
  function decode(text: string, step: number) {
    const decoder = new Base64Decoder();
    const pieces = [];
    for (let at = 0; at < text.length; at += step) pieces.push(decoder.write(text.slice(at, at + step)));
    pieces.push(decoder.end());
    return pieces.includes(null) ? null : Buffer.concat(pieces).toString('base64');
  }
  for (const length of [0, 1, 2, 3, 299, 300, 301])
    for (const step of [1, 3, 4, 77, 1000]) {
      const bytes = Buffer.alloc(length, 'ûÿ\u03ff');
      const standard = bytes.toString('base64');
      for (const form of [standard, bytes.toString('base64url'), standard.replaceAll(/.{76}/g, '$&\r\n')])
        expect(decode(form, step)).toBe(standard);
      for (const fault of ['!', 'A', 'Ł', 'QQ==QUJD'])
        expect(decode(standard + fault, step), fault).toBeNull();
    }
});

test('a message keeps its id from one version to the next, and shares it with no other', async () => {
  const origin = { agentId: 'agent', contactId: 'contact', nonce: null };
  const idOf = async (data: any) => {
    const message = { messageId: 'm', role: 'ROLE_USER', parts: [{ data }] };
    return (await messageIds(Buffer.from('secret'), origin, message, [], memoryFiles())).operationId;
  };
  const long = 'a'.repeat(40_000);
  expect(await idOf({ b: [1, true, null, long], a: 'é' })).toBe('e63d83c1-4e44-4ff1-94fb-867208f1d77a');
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
  expect(new Set(await Promise.all(alike.map(idOf))).size).toBe(alike.length);
});

test('any number is written back with the digits that it came with, wherever it stands', async () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,3})?$/);
  const place = fc.constantFrom('N', ' N\r\n', '[N]', '[1.5,\tN ,2]', '{"a" : N }', '{"a":[",1.0,",N]}');
  const property = fc.property(number, place, (digits, frame) => {
    const text = frame.replace('N', digits);
    expect(JSON.stringify(readJson(text))).toBe(text.replaceAll(/\s/g, ''));
  });
  await fc.assert(property, { seed: 18, numRuns: 2000 });
});

test('megabytes of digits in a string are read like any other', () => {
  expect(readJson(`",${'1'.repeat(20e6)}"`)).toHaveLength(20e6 + 1);
});

test('the rounded id of a message is the one that 0.1.0 gave it', async () => {
  const origin = { agentId: 'agent', contactId: 'contact', nonce: null };
  const message = { messageId: 'm', role: 'ROLE_USER', parts: [{ data: readJson(EXACT) }] };
  const { operationId } = await messageIds(Buffer.from('secret'), origin, message, [], memoryFiles(), true);
  expect(operationId).toBe('c0e9f794-5697-41ae-a0b6-34d35bb851d1');
});
