import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { safeFileName } from '../../src/service/file-name.ts';

test.each([
  ['Report 2026.pdf', 'Report 2026.pdf'],
  ['報告書.txt', '報告書.txt'],
  ['../../.ssh/authorized_keys', 'authorized_keys'],
  ['C:\\Users\\ana\\run.bat', 'run.bat'],
  ['notes/', 'notes'],
  ['.bashrc', 'bashrc'],
  ['-rf', 'rf'],
  ['..', 'file'],
  ['', 'file'],
  ['a.txt:stream', 'a.txt_stream'],
  ['run.exe. ', 'run.exe'],
  ['photo\u202Egpj.exe', 'photogpj.exe'],
  [`photo.jpg${' '.repeat(100)}.exe`, 'photo.jpg .exe'],
  ['CON', '_CON'],
  ['nul.tar.gz', '_nul.tar.gz'],
  ['console.log', 'console.log'],
  [`${'é'.repeat(300)}.pdf`, `${'é'.repeat(98)}….pdf`],
])('%j is saved as %j', (given, saved) => {
  expect(safeFileName(given)).toBe(saved);
});

test('any name becomes one that every file system takes', async () => {
  const piece = fc.oneof(
    fc.constantFrom('/', '\\', '.', ' ', 'aux', ':', '\0'),
    fc.string({ unit: 'binary' }),
  );
  const name = fc.array(piece, { maxLength: 40, size: 'max' }).map((pieces) => pieces.join(''));
  await fc.assert(
    fc.property(name, (given) => {
      const saved = safeFileName(given);
      expect(saved).not.toMatch(/^$|^[. ]|[. ]$|[\\/<>:"|?*\p{Cc}]|^aux(\.|$)/iu);
      expect(Buffer.byteLength(saved)).toBeLessThanOrEqual(255);
    }),
    { seed: 1, numRuns: 300 },
  );
});
