import type { ReactNode } from 'react';
import type { SavedSearch } from '../../../contract/saved-searches.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { call, useApi } from '../../core/api.ts';
import { useAtom } from '../../core/atom.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';

function SaveSearch({ id, name, query }: Omit<SavedSearch, 'id'> & { id?: string }): ReactNode {
  const ui = useUi();
  return (
    <FormDialog
      title={id ? 'Edit this saved search' : 'Save this search'}
      action="Save"
      done="It is in the sidebar"
      onSubmit={async (values) => {
        const saved = await call('searches.save', {
          id,
          name: values.text('name'),
          query: values.text('query'),
        });
        ui.show({ query: saved.query });
      }}
    >
      <TextField
        name="name"
        label="Name"
        defaultValue={name}
        required
        autoFocus
        onFocus={({ target }) => target.select()}
      />
      <TextField name="query" label="Search for" defaultValue={query} required />
    </FormDialog>
  );
}

function DeleteSearch({ id, name }: SavedSearch): ReactNode {
  return (
    <FormDialog
      title={`Delete the saved search “${name}”?`}
      action="Delete"
      danger
      confirms
      done="The saved search is deleted"
      onSubmit={() => call('searches.delete', { id })}
    >
      <Muted>It leaves the sidebar. No task is deleted.</Muted>
    </FormDialog>
  );
}

/** The commands that act on the search that is open. */
export function useSearchCommands(): void {
  const ui = useUi();
  const query = useAtom(ui.view, (view) => (view.route === 'search' ? view.query.trim() : ''));
  const saved = useApi('searches.list', {})?.find((each) => each.query === query);
  useCommands({
    'search.save':
      query !== '' &&
      !saved &&
      (() => ui.open(<SaveSearch name={query.slice(0, LIMITS.nameCharacters)} query={query} />)),
    'search.edit': saved && (() => ui.open(<SaveSearch {...saved} />)),
    'search.delete': saved && (() => ui.open(<DeleteSearch {...saved} />)),
  });
}
