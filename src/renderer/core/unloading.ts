// A closed window gives up its page to save memory, unless that would lose something of the owner's.
import { call, isCalling } from './api.ts';
import { closest, isTextField, WRITING_AREA } from './typing.ts';
import type { Toast, UiController } from './ui-controller.ts';
import type { Row, View } from './view.ts';

interface PageState {
  view: Omit<View, 'checked'>;
  checked: [string, Row][];
  /** An error that the owner has not dismissed. */
  error: Toast | null;
}

/** The forms and lone fields that hold what the owner entered and has not saved. Some of it is secret, so it is never stored. */
const edited = new WeakSet<Element>();

export function markSaved(form: HTMLFormElement): void {
  edited.delete(form);
}

async function unloadIfIdle(ui: UiController): Promise<void> {
  await ui.unsent.save();
  const isInUse =
    isCalling() ||
    !ui.unsent.isStored ||
    ui.dialog.get() !== null ||
    [...document.querySelectorAll('form, input, textarea')].some((each) => edited.has(each));
  if (isInUse) return;
  const { checked, ...view } = ui.view.get();
  const toast = ui.toast.get();
  const state: PageState = { view, checked: [...checked], error: toast?.tone === 'error' ? toast : null };
  await call('desktop.unload', { state: JSON.stringify(state) });
}

/** Takes up where the previous page left off, and answers the main process's requests to unload. */
export function allowUnloading(ui: UiController): void {
  if (location.hash) {
    const { view, checked, error } = JSON.parse(decodeURIComponent(location.hash.slice(1))) as PageState;
    history.replaceState(null, '', location.pathname);
    ui.show({ ...view, checked: new Map(checked) });
    ui.toast.set(error);
  }
  window.addEventListener(
    'input',
    ({ target }) => {
      // The service stores what is in a composer, and the view has the search.
      if (closest(target, `${WRITING_AREA}, #search`)) return;
      const holder = closest(target, 'form') ?? (isTextField(target) && target);
      if (holder) edited.add(holder);
    },
    true,
  );
  window.intray.listen((event) => {
    if (event.type === 'unload') void ui.attempt(() => unloadIfIdle(ui));
  });
}
