import { expect, test } from 'vitest';
import { readInvitation } from '../../src/service/uplink/pasted-invitation.ts';
import { expectAccessible, shareChromium } from '../address/browser.ts';
import { cliJson, runCli } from '../support/cli.ts';
import { startTestRelay } from '../support/relay.ts';
import { startTestService } from '../support/service.ts';

const URL = 'https://relay.example.org';
const CODE = 'invite_0123456789abcdef0123456789abcdef';
const LINK = `${URL}/join#${CODE}`;
const visit = shareChromium();

test.each([
  [LINK],
  [LINK.toUpperCase()],
  [`<${LINK}>.`],
  [`See https://example.org first.\r\nJoin us at “${LINK}”!`],
  [`Here it is:${LINK}It works once`],
  [`[Join](${LINK})`],
  [`relay.example.org/join/%23${CODE}`],
  ['relay.example.org', CODE],
  [`${URL}/join`, CODE],
  [URL, LINK],
])('%j gives the relay and the code', (url, invite?: string) => {
  expect(readInvitation({ url, invite })).toEqual({ url: URL, invite: CODE });
});

test('a link that a mail program has wrapped and quoted is read whole', () => {
  const wrapped = LINK.replaceAll(/.{20}/g, '$&\u200B\r\n> ');
  expect(
    readInvitation({ url: `> See https://example.org\nhttps://example.com\n> ${wrapped}\nbe quick` }),
  ).toEqual({ url: URL, invite: CODE });
});

test.each([
  [CODE, undefined, 'is not its link'],
  [`${URL}/join#`, undefined, 'has lost its end'],
  [`${URL}/a2a/bo/main/`, undefined, 'add them as a contact'],
  ['other.example.org', LINK, 'is for the relay at relay.example.org'],
])('%j with %j is refused with the cause', (url, invite, cause) => {
  expect(() => readInvitation({ url, invite })).toThrow(cause);
});

test("a community's link explains itself in a browser, lets owners in, and can be withdrawn", async () => {
  const operator = { name: 'The <chess> club', contact: 'relay@example.org' };
  const relay = await startTestRelay({ operator });
  const [ana, other] = [await startTestService(), await startTestService()];
  const operate = (...words: string[]) => runCli(relay.data, ['relay', ...words, '--data', relay.data]);
  const [link] = (await operate('invite', '--uses', '3', '--expires', '9999d')).stdout.split('\n');
  const code = link.split('#')[1];

  const { page, requests } = await visit(link, { viewport: { width: 360, height: 700 } });
  expect(await page.locator('#invited pre').allTextContents()).toEqual([link, `intray connect "${link}"`]);
  expect(await page.innerText('main')).toMatch(/You are invited[^]*The <chess> club[^]*What it can see/);
  expect(await page.getByRole('link').getAttribute('href')).toBe('mailto:relay@example.org');
  await expectAccessible(page);
  await page.goto(relay.url);
  expect(await page.innerText('main')).toMatch(/sleeps\.\s+How to join/);

  expect(await cliJson(ana.home, 'connect', link, '--handle', 'Cy')).toMatchObject({
    publicAddress: `${relay.url}/a2a/cy/main/`,
  });
  const [, id] = /^(\w+) +1 of 3 +any /m.exec((await operate('invitations')).stdout)!;
  expect((await operate('withdraw', id)).stdout).toContain('1 owner had joined');
  await expect(other.call('relay.connect', { url: link })).rejects.toThrow('withdrawn');
  expect((await operate('withdraw', link)).stderr).toContain('no such invitation');
  expect((await ana.call('status.get', {})).relay.state).toBe('connected');
  expect(JSON.stringify([requests, relay.lines])).not.toContain(code);
});
