/** A text part is read as Markdown unless it names another media type. */
export function isMarkdown({ mediaType }: { mediaType?: string | undefined }): boolean {
  return !mediaType || /^\s*text\/(?:x-)?markdown\b/i.test(mediaType);
}

const MAY_HAVE_MARKUP = /[#*`>[~|]/;
const LINE_MARKUP = /^ {0,3}(?:#{1,6} +|> +|\* +|```[\w+#-]*\s*$|\|[-:| ]+$)/gm;
/** Code, a link, or emphasis that is not part of a sum or a path. */
const INLINE_MARKUP =
  /`([^`\n]+)`|!?\[([^[\]\n]+)\]\((?:https?|mailto):[^()\s]*\)|(?<![\p{Cased}\p{N}\\/)\]*])(\*{1,3}|~~)(?![\s*])((?:`[^`\n]+`|[^*`\n])+?)(?<!\s)\3(?![\p{Cased}\p{N}\\/*])/gu;

const withoutInlineMarkup = (text: string): string =>
  text.replaceAll(
    INLINE_MARKUP,
    (_, code?: string, label?: string, _mark?: string, emphasised?: string) =>
      code ?? withoutInlineMarkup(label ?? emphasised ?? ''),
  );

/** The words of a short piece of Markdown. It is far cheaper than a parser, since intake runs it on every message. */
export function withoutMarkup(text: string): string {
  return MAY_HAVE_MARKUP.test(text) ? withoutInlineMarkup(text.replaceAll(LINE_MARKUP, '')) : text;
}
