import type { OutOfOfficeStatus } from '../../contract/out-of-office.ts';
import { IntrayError } from '../../shared/errors.ts';
import { LIMITS } from '../../shared/limits.ts';
import { relayBehindText } from '../../shared/out-of-office-text.ts';
import { command } from '../command.ts';
import { moment, MOMENT_FORMS } from '../moment.ts';
import { indented } from '../terminal.ts';
import { textOrInput } from '../text.ts';

function print({ note, isRelayBehind }: OutOfOfficeStatus): string {
  const lines = note
    ? [
        `You are away until ${note.date}.`,
        note.text && indented(note.text, '  │ '),
        note.isPublic
          ? 'Everyone sees this, in receipts and on your page.'
          : 'Contacts see this in their receipts. With --strangers, strangers and your page would too.',
        `Nothing expires for want of you until ${LIMITS.daysAfterReturn} days after you are back.`,
      ]
    : ['You are not away.'];
  return [...lines, isRelayBehind && relayBehindText(note !== null)].filter(Boolean).join('\n');
}

export const awayCommand = command({
  name: 'away',
  summary: 'Tell callers that you are away, or show or end that',
  args: ['[off]'],
  options: {
    until: { value: 'WHEN', help: `when you are back: ${MOMENT_FORMS}` },
    text: { value: 'TEXT', help: 'a note for callers, or - to read it from standard input' },
    strangers: { help: "show the date and note to strangers too, and on your address's page" },
  },
  notes: `Tasks stay open, and a caller's own deadline stands. A relay holds mail for any length of time, up to its
limits on size. While you are away, --until alone changes the date and keeps the note.`,
  examples: [
    'intray away --until 2027-08-16 --text "On holiday. For invoices, write to Bo."',
    'intray away off',
  ],
  async run({ args: [word], options: { until, text, strangers }, call }) {
    const isSetting = until !== undefined || text !== undefined || strangers;
    if (word !== undefined) {
      if (isSetting || word.trim().toLowerCase() !== 'off')
        throw new IntrayError(
          'invalid_params',
          'Give either `intray away off`, or --until WHEN with the note as --text.',
        );
      return call('outOfOffice.end', {});
    }
    const status = await call('outOfOffice.get', {});
    if (!isSetting) return status;
    const { note } = status;
    const at = until === undefined ? note?.until : moment('--until', until, 0);
    if (at === undefined)
      throw new IntrayError('invalid_params', 'Say when you are back, with --until.', { field: '--until' });
    // New words are never shown to strangers because earlier ones were.
    const words =
      text === undefined
        ? { text: note?.text, isPublic: strangers || note?.isPublic }
        : { text: await textOrInput(text), isPublic: strangers };
    return call('outOfOffice.set', { until: at, ...words });
  },
  print,
});
