import { expect, test } from 'vitest';
import { openWindow, shows } from './owner.ts';

test('Esc leaves a field on any page, so that the keys work again', async () => {
  const ana = await openWindow({ env: {} });
  await ana.field('Handle').focus();
  await ana.press('Escape g c');
  await shows(ana.page.getByRole('heading', { level: 1 }), 'Contacts');
  await ana.openSettings('Address and relay');
  await ana.field('Invitation link').focus();
  await ana.press('Escape g s');
  await shows(ana.page.getByRole('heading', { level: 1 }), 'Sent');
});

test('with a touch screen, a dialog can be seen from the moment it opens', async () => {
  const ana = await openWindow();
  const devtools = await ana.page.context().newCDPSession(ana.page);
  await devtools.send('Emulation.setTouchEmulationEnabled', { enabled: true });
  const looks = await ana.button('Invite a contact').evaluate(async (button: HTMLElement) => {
    await new Promise((opened) => {
      new MutationObserver(() => document.querySelector('[role=dialog]') && opened(null)).observe(
        document.body,
        { childList: true },
      );
      button.click();
    });
    const sheet = document.querySelector('[role=dialog]')!.parentElement!;
    return [sheet, sheet.parentElement!].map((element) => {
      const { opacity, clip, clipPath, maskImage } = getComputedStyle(element);
      return `${opacity} ${clip} ${clipPath} ${maskImage}`;
    });
  });
  expect(looks).toEqual(['1 auto none none', '1 auto none none']);
});

test('at 900×600, an invitation shows its buttons without scrolling', async () => {
  const ana = await openWindow();
  await ana.resize(900, 600);
  await expect.poll(() => ana.page.evaluate(() => innerWidth)).toBe(900);
  await ana.button('Invite a contact').click();
  await ana.press('B o Enter');
  await shows(ana.dialog, 'this computer only');
  expect(await ana.dialog.evaluate(({ scrollHeight, clientHeight }) => scrollHeight - clientHeight)).toBe(0);
});
