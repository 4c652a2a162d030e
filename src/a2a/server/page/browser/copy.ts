import { SECOND } from '../../../../shared/clock.ts';

async function copy(button: HTMLElement): Promise<void> {
  const text = button.previousElementSibling as HTMLElement;
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = 'Copied';
    setTimeout(() => (button.textContent = 'Copy'), 2 * SECOND);
  } catch {
    // There is no clipboard on a plain HTTP address.
    getSelection()?.selectAllChildren(text);
  }
}

export function startCopyButtons(): void {
  for (const button of document.querySelectorAll<HTMLElement>('[data-copy]'))
    button.onclick = () => void copy(button);
}
