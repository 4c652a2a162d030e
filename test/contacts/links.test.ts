import { expect, test } from 'vitest';
import { splitContactLink } from '../../src/shared/contact-link.ts';

const [address, code] = ['https://relay.example.org/a2a/bo/main/', 'a1'.repeat(16)];

// A dotted capital I grows by a character in lower case.
test.each(['', 'Join me: ', 'İşte İstanbul için: ', 'See HTTP://example.org and '])(
  'an invitation is found after "%s"',
  (words) => expect(splitContactLink(`${words}${address}#connect=${code}`)).toEqual({ address, code }),
);
