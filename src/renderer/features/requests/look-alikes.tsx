import { type ReactNode, useMemo, useState } from 'react';
import type { LookAlike, LookAlikes as Found } from '../../../contract/triage.ts';
import { call, useApi } from '../../core/api.ts';
import { counted } from '../../core/format.ts';
import { seenOf } from '../../core/seen.ts';
import { revealHidden } from '../../../shared/hidden-characters.ts';
import { useUi } from '../../core/ui-controller.ts';
import type { Row } from '../../core/view.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Inline, Spacer } from '../../ui/layout.tsx';
import { Marked } from '../../ui/marked.tsx';
import { Badge } from '../../ui/status.tsx';
import type { RowChange } from '../list/use-selection.ts';
import { differencesOf, wordsIn } from './differences.ts';
import styles from './look-alikes.module.css';

const SHOWN_AT_A_TIME = 250;

type File = (rowChange: RowChange) => void;

function Differences({ item, known }: { item: LookAlike; known: ReadonlySet<string> }): ReactNode {
  const { task, ids, text, isCut } = item;
  const excerpt = useMemo(() => differencesOf(text, known), [text, known]);
  return (
    <>
      <span className={styles.text} dir="auto">
        <Marked {...excerpt} show={revealHidden} />
      </span>
      {ids.length > 1 && <Badge tone="neutral" label={`${ids.length.toLocaleString()} identical`} />}
      {task.hasFiles && <Badge tone="neutral" label="Has files" />}
      {isCut && <Badge tone="neutral" label="Too long to compare" />}
      {task.flagged && <Badge tone="bad" label="Flagged" />}
    </>
  );
}

/** The list does not change while it is open, so a request that arrives meanwhile is not declined unseen. */
function Comparison({ found: { items, total }, file }: { found: Found; file: File }): ReactNode {
  const ui = useUi();
  const opened = items[0]!;
  const known = useMemo(() => wordsIn(opened.text), [opened]);
  const isSure = (item: LookAlike): boolean => item === opened || item.hasSameWords;
  const [ticked, setTicked] = useState(() => new Set(items.filter(isSure)));
  const ids = [...ticked].flatMap((item) => item.ids);

  function decline(): void {
    const rows = [...ticked].map((item) => ({ ...item, id: item.ids.at(-1)! }));
    const seen = seenOf(...rows);
    ui.close();
    file({
      rows,
      change: () => call('tasks.decline', { ids, seen, undoable: true }),
      toastText: (count) => `Declined ${counted(count, 'request')}`,
    });
  }

  const section = (title: string, members: LookAlike[]): ReactNode =>
    members.length > 0 && (
      <fieldset>
        <legend>{title}</legend>
        {members.map((item) => (
          <label key={item.task.id}>
            <input
              type="checkbox"
              checked={ticked.has(item)}
              onChange={() => setTicked(ticked.symmetricDifference(new Set([item])))}
            />
            <Differences item={item} known={known} />
          </label>
        ))}
      </fieldset>
    );
  const others = items.slice(1);
  return (
    <Dialog title="Look-alikes" wide>
      <p className={styles.about}>
        What differs from the open request is marked. To approve one, open it from the list.
        {total > items.length && ` These are the newest ${items.length} of ${total.toLocaleString()}.`}
      </p>
      <div className={styles.list}>
        {section('The open request', [opened])}
        {section(
          'With other words or files',
          others.filter((item) => !isSure(item)),
        )}
        {section('The same words, but for numbers, links and punctuation', others.filter(isSure))}
      </div>
      <Inline>
        <Button variant="quiet" onPress={() => setTicked(new Set(ticked.size < items.length ? items : []))}>
          {ticked.size < items.length ? 'Tick all' : 'Tick none'}
        </Button>
        <Spacer />
        <Button onPress={ui.close}>Cancel</Button>
        <Button variant="primary" isDisabled={ids.length === 0} onPress={decline}>
          Decline {counted(ids.length, 'request')}
        </Button>
      </Inline>
    </Dialog>
  );
}

/** Opens the sender's requests that resemble this one, if there are any. */
export function CompareLookAlikes({ row, file }: { row: Row; file: File }): ReactNode {
  const ui = useUi();
  const { id } = row.task;
  const others = (useApi('requests.lookAlikes', { id, limit: 0 })?.total ?? 0) - 1;
  async function compare(): Promise<void> {
    const found = await call('requests.lookAlikes', { id, limit: SHOWN_AT_A_TIME });
    if (found.items[0]?.ids.includes(id)) ui.open(<Comparison found={found} file={file} />);
  }
  return (
    others > 0 && (
      <Button variant="quiet" onPress={() => void ui.attempt(compare)}>
        Compare {counted(others, 'look-alike')}…
      </Button>
    )
  );
}
