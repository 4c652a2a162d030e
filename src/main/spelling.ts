import {
  type ContextMenuParams,
  dialog,
  type MenuItemConstructorOptions as Item,
  type Session,
  type WebContents,
} from 'electron';
import type { InboxWindow } from './window.ts';

const CHROMIUM_DICTIONARIES = 'https://redirector.gvt1.com/edgedl/chrome/dict/';

/**
 * Where the system has no spell checker, Chromium fetches a dictionary from Google unasked.
 * This points it at nothing; a dictionary that is already in the profile still loads.
 */
export function blockDictionaryDownloads(session: Session): void {
  session.setSpellCheckerDictionaryDownloadURL('intray://no-dictionaries/');
}

async function offerDictionary(window: InboxWindow): Promise<void> {
  const native = window.show();
  const { session } = native.webContents;
  const languages = session.getSpellCheckerLanguages();
  const { response } = await dialog.showMessageBox(native, {
    message: 'Download a spelling dictionary?',
    detail: `Intray will fetch the dictionary for ${languages.join(', ')} from Google, once. What you type is checked on this computer and is never sent.`,
    buttons: ['Download', 'Cancel'],
    cancelId: 1,
  });
  if (response === 1) return;
  session.once('spellcheck-dictionary-download-failure', () =>
    dialog.showErrorBox('The dictionary did not download', 'Check your connection and try again.'),
  );
  session.setSpellCheckerDictionaryDownloadURL(CHROMIUM_DICTIONARIES);
  // Chromium looks for dictionaries only when the languages change.
  session.setSpellCheckerLanguages([]);
  session.setSpellCheckerLanguages(languages);
}

export function dictionaryItems(window: InboxWindow): Item[] {
  return [{ label: 'Download Spelling Dictionary…', click: () => void offerDictionary(window) }];
}

export function spellingItems(contents: WebContents, target: ContextMenuParams): Item[] {
  if (!target.misspelledWord) return [];
  return [
    ...target.dictionarySuggestions.map((word) => ({
      label: word,
      click: () => contents.replaceMisspelling(word),
    })),
    {
      label: 'Add to Dictionary',
      click: () => contents.session.addWordToSpellCheckerDictionary(target.misspelledWord),
    },
    { type: 'separator' },
  ];
}
