import { expect, test } from 'vitest';
import { asJsonNumber } from '../../src/shared/typed-number.ts';

test.each([
  [' +007 ', '7'],
  ['.5', '0.5'],
  ['-,5', '-0.5'],
  ['12,50', '12.50'],
  ['0,125', '0.125'],
  ['3,14159', '3.14159'],
  ['１２．５', '12.5'],
  ['1,250', '1,250'],
  ['1,250.5', '1,250.5'],
  ['1,2,3', '1,2,3'],
])('%j is read as %j', (typed, expected) => expect(asJsonNumber(typed)).toBe(expected));
