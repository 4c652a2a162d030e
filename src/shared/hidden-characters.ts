/** Spells out characters that hide or reorder text, so that `photo<U+202E>gnp.exe` cannot pass for an image. */
export function revealHidden(text: string): string {
  return text.replaceAll(
    // Joiners are part of the spelling of emoji, Persian and many Indian scripts.
    /(?![\n\r\t]|(?<=[^\p{ASCII}\p{Cf}])[\u200C\u200D])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\u115F\u1160\u2800\u3164\uFFA0]|(?<=[a-zA-Z\s\p{VS}])\p{VS}/gu,
    (hidden) => `‹U+${hidden.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}›`,
  );
}
