import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import type { Agent } from '../../../contract/agents.ts';
import { NOTES_WARNING } from '../../../shared/owner-text.ts';
import { call, read } from '../../core/api.ts';
import { revealHidden } from '../../../shared/hidden-characters.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Disclosure } from '../../ui/form.tsx';
import { Inline, Muted } from '../../ui/layout.tsx';
import { Callout } from '../../ui/status.tsx';

export function Notes({ agent }: { agent: Agent }): ReactNode {
  const ui = useUi();
  const { data, refetch } = useQuery({
    ...read('notes.list', { agent: agent.id }),
    refetchOnMount: 'always',
  });
  // Notes are edited in other programs, so they are read again when the owner comes back.
  useEffect(() => {
    const reread = (): void => void refetch();
    window.addEventListener('focus', reread);
    return () => window.removeEventListener('focus', reread);
  }, [refetch]);
  if (!data) return null;
  const { notes, problem } = data;
  return (
    <Disclosure
      title={notes.length > 0 ? `Notes (${notes.length})` : 'Notes'}
      open={problem !== null || undefined}
    >
      <Muted>
        Text and Markdown files, such as a price list, that each run is given whole. {NOTES_WARNING}
      </Muted>
      {problem && <Callout tone="bad">{problem}</Callout>}
      {notes.length > 0 && <p>{notes.map(({ name }) => revealHidden(name)).join(', ')}</p>}
      <Inline>
        <Button onPress={() => void ui.attempt(() => call('desktop.openNotes', { agent: agent.id }))}>
          Open the folder
        </Button>
      </Inline>
    </Disclosure>
  );
}
