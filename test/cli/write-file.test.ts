import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writePieces } from '../../src/cli/write-file.ts';
import { scratchFolder } from '../support/service.ts';

async function* halves(between: () => void) {
  yield 'first half, ';
  between();
  yield 'second half';
}

function scratchFile() {
  const folder = scratchFolder();
  return { folder, path: join(folder, 'report.txt') };
}

test('a file gets its name only once it is whole, so that a kill leaves no part under that name', async () => {
  const { folder, path } = scratchFile();
  let wasNamedEarly;
  await writePieces(
    path,
    halves(() => (wasNamedEarly = existsSync(path))),
  );
  expect(wasNamedEarly).toBe(false);
  expect(readFileSync(path, 'utf8')).toBe('first half, second half');
  expect(readdirSync(folder)).toEqual(['report.txt']);
});

test('a file that takes the name meanwhile is kept', async () => {
  const { folder, path } = scratchFile();
  const pieces = halves(() => writeFileSync(path, 'theirs'));
  await expect(writePieces(path, pieces)).rejects.toThrow(`${path} exists.`);
  expect(readFileSync(path, 'utf8')).toBe('theirs');
  expect(readdirSync(folder)).toEqual(['report.txt']);
});

test('a transfer that breaks leaves the file that it was to replace', async () => {
  const { folder, path } = scratchFile();
  writeFileSync(path, 'earlier');
  const pieces = halves(() => {
    throw new Error('aborted');
  });
  await expect(writePieces(path, pieces, { overwrite: true })).rejects.toThrow(
    `${path} could not be written (aborted).`,
  );
  expect(readFileSync(path, 'utf8')).toBe('earlier');
  expect(readdirSync(folder)).toEqual(['report.txt']);
});
