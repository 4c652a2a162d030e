// The page is built from elements and text nodes, never from a string of HTML.

export type Child = Node | string | false | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}

/** An element of the template. */
export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** Runs one send at a time, and shows why it failed. */
export async function submitting(
  form: HTMLElement,
  problem: HTMLElement,
  send: () => Promise<void>,
): Promise<void> {
  if (form.ariaBusy === 'true') return;
  const buttons = form.querySelectorAll('button');
  const setBusy = (isBusy: boolean): void => {
    form.ariaBusy = String(isBusy);
    for (const button of buttons) button.disabled = isBusy;
  };
  problem.textContent = '';
  setBusy(true);
  try {
    await send();
  } catch (error) {
    problem.textContent = (error as Error).message;
  } finally {
    setBusy(false);
  }
}
