// A template tag that escapes every value, unless the value is itself such a template.

export class Html {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Value = Html | string | false | null | undefined | Value[];

function written(value: Value): string {
  if (value instanceof Html) return value.text;
  if (Array.isArray(value)) return value.map(written).join('');
  return (value || '').replaceAll(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** It is not named `html`, since the formatter would then move the spaces that the content policy's hashes cover. */
export function markup(strings: TemplateStringsArray, ...values: Value[]): Html {
  return new Html(strings.reduce((whole, text, at) => whole + written(values[at - 1]) + text));
}
