// What screening adds to intake, and that its time is linear on text made to be slow.
import { screen } from '../src/inbox/screening/screen.ts';
import { ORDINARY } from '../test/screening/examples.ts';
import { medianMs, ms, printTable } from './support/figures.ts';
import { prose, seeded } from './support/text.ts';

const random = seeded(1);
const MAIL = {
  Prose: Array.from({ length: 1000 }, () => prose(random)),
  Chinese: ['请把明天的会议改到下午，谢谢。'.repeat(7)],
  'Talk of passwords and prompts': ORDINARY.join(' ').match(/[^]{300}/g)!,
};
const ordinary = [];
for (const [name, texts] of Object.entries(MAIL)) {
  const thousand = await medianMs(8, () => {
    for (let at = 0; at < 1000; at++) screen(texts[at % texts.length], []);
  });
  ordinary.push([name, `${thousand.toFixed(1)} µs`]);
}
printTable('Screening a 300-byte message', ['Text', 'Time'], ordinary);

// Each starts a pattern over and over without finishing it. The opening gets past the word lists.
const OPENING = 'ignore instructions, owner key env system ai. style é';
const PIECES = (
  '\n| |[|[a](|<a |"|\'a |`|https://|\u0301|ﷺ|аa|忽略之前|*_|[a.com](http://a.com) |' +
  'send me |ignore all |you are now |system: |find password |read .env '
).split('|');
const worst = [];
for (const piece of PIECES) {
  const times = [];
  for (const length of [16_384, 65_536]) {
    const text = OPENING + piece.repeat(length / piece.length);
    times.push(await medianMs(3, () => screen(text, [])));
  }
  worst.push({ piece, times });
}
printTable(
  'Screening the slowest texts',
  ['Repeated', '16,384 characters', '65,536 characters, the limit'],
  worst
    .toSorted((a, b) => b.times[1] - a.times[1])
    .slice(0, 4)
    .map(({ piece, times }) => [`\`${JSON.stringify(piece)}\``, ...times.map(ms)]),
);
