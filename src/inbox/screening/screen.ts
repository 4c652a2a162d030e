// Screening: finds prompt injection, requests for secrets, hidden text and misleading links in a message.
import type { Finding } from '../../contract/screening.ts';
import { findFalseEnding, findHiddenText } from './hidden.ts';
import { findMisleadingLinks } from './links.ts';
import { findPhrases } from './phrases.ts';

const MOST_FINDINGS = 12;

/** In the order of the text, with no two on the same passage. */
function apart(findings: Finding[]): Finding[] {
  let end = 0;
  return findings
    .toSorted((a, b) => a.start - b.start)
    .filter((finding) => finding.start >= end && (end = finding.end) > 0);
}

/** `names` are the message's file names and stated subject. */
export function screen(body: string, names: readonly string[]): Finding[] {
  const findings = apart([...findPhrases(body), ...findHiddenText(body), ...findMisleadingLinks(body)]);
  for (const fileName of names) {
    // In a file name, underscores and hyphens stand for spaces.
    const spaced = fileName.replaceAll(/[_-]/g, ' ');
    const found = apart([...findPhrases(spaced), ...findHiddenText(fileName), ...findFalseEnding(fileName)]);
    findings.push(...found.map((finding) => ({ ...finding, fileName })));
  }
  return findings.slice(0, MOST_FINDINGS);
}
