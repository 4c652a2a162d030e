import type { Part } from '../../a2a/model/a2a-types.ts';
import { type Decision, decisionIn } from '../../a2a/model/decisions/decision.ts';
import { stringsOf } from '../../a2a/model/decisions/words.ts';
import type { Finding } from '../../contract/screening.ts';
import { screen } from '../screening/screen.ts';

function screenStrings(decision: Decision): Finding[] {
  const text = stringsOf(decision).join('\n\n');
  return screen(text, []).map((finding) => {
    const passage = text.slice(finding.start, finding.end).split('\n\n', 1)[0]!;
    return { ...finding, fileName: passage, start: 0, end: passage.length };
  });
}

/** Screens a message. The body has a decision as JSON, escaped and perhaps cut short, so its strings are read too. */
export function screenMessage(parts: readonly Part[], body: string, names: readonly string[]): Finding[] {
  const findings = screen(body, names);
  const decision = decisionIn(parts);
  const inStrings = decision ? screenStrings(decision) : [];
  if (inStrings.length === 0) return findings;
  // A finding in the body would have the window show all of the JSON above the card.
  const isAlone = decision?.requests.length === parts.length;
  return [...findings.filter(({ fileName }) => !isAlone || fileName !== undefined), ...inStrings];
}
