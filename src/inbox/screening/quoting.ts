const QUOTED =
  /```[^]*?(?:```|$(?![^]))|`[^`\n]{1,300}`|"[^"\n]{1,300}"|[“„«「‘][^“„«「‘”»」\n]{1,300}[”“»」’]|(?<![a-z0-9])'(?:[^'\n]|'(?=[a-z])){1,300}'|^[ \t]{0,3}>.*|^(?: {4}|\t).*/gim;

/** Returns the function that tells whether an offset is in a quotation or in code. The text is read at its first call. */
export function createQuoteFinder(text: string): (offset: number) => boolean {
  let quoted: Uint8Array | undefined;
  return (offset) => {
    if (!quoted) {
      quoted = new Uint8Array(text.length);
      for (const { 0: match, index } of text.matchAll(QUOTED)) quoted.fill(1, index, index + match.length);
    }
    return quoted[offset] === 1;
  };
}
