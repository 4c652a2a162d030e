import type { TaskSummary } from '../../../contract/tasks.ts';
import { useAtom } from '../../core/atom.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import { EditRule } from './edit-rule.tsx';

/** A sender's text goes in quotes, so that none of it is read as an operator. */
const phrase = (text: string): string => `"${text.replaceAll(/["“”„«»「」＂\s]+/g, ' ').trim()}"`;

/** All strangers are one sender, so the subject tells theirs apart. */
function queryFor({ contact, subject }: TaskSummary): string {
  if (contact.kind === 'anonymous') return `from:anonymous ${phrase(subject)}`;
  return `from:${/[\p{L}\p{N}]/u.test(contact.name) ? phrase(contact.name) : contact.id}`;
}

export function useRuleFromTask(task: TaskSummary | undefined): void {
  const ui = useUi();
  useCommands({
    'task.makeRule': task?.direction === 'incoming' && (() => ui.open(<EditRule query={queryFor(task)} />)),
  });
}

export function useRuleCommands(): void {
  const ui = useUi();
  const isSearching = useAtom(ui.view, ({ route, query }) => route === 'search' && query.trim() !== '');
  useCommands({
    'search.makeRule': isSearching && (() => ui.open(<EditRule query={ui.view.get().query.trim()} />)),
    'app.rules': () => ui.go('settings', { section: 'rules' }),
  });
}
