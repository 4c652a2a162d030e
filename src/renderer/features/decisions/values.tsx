// Shows a decision's values in full, and the difference between two.
import { diffLines } from 'diff';
import { Fragment, memo, type ReactNode } from 'react';
import type { Json, JsonObject } from '../../../a2a/model/a2a-types.ts';
import { member, textOf } from '../../../a2a/model/decisions/json.ts';
import type { Field } from '../../../a2a/model/decisions/model.ts';
import { valueText } from '../../../a2a/model/decisions/words.ts';
import { revealHidden } from '../../../shared/hidden-characters.ts';
import { isContainer } from '../../../shared/json.ts';
import { classes } from '../../ui/classes.ts';
import { Marked } from '../../ui/marked.tsx';
import styles from './decisions.module.css';

/** A longer text gets a block of its own. */
const LONGEST_INLINE = 80;
/** Past this many changed lines, finding the least difference takes too long, and all of both texts is shown. */
const MOST_EDITS = 500;
const PATCH = /^(?:@@ -\d|\*\*\* Begin Patch)/m;
const COMMANDS = new Set(['command', 'cmd', 'script', 'sql']);

/** A carriage return could hide the start of a command, unless it only ends a line. */
export function Revealed({ text }: { text: string }): ReactNode {
  const shown = revealHidden(text).replaceAll(/\r(?!\n)/g, '‹U+000D›');
  const marks = shown === text ? [] : [...shown.matchAll(/(?:‹U\+[\dA-F]+›)+/g)];
  return <Marked text={shown} marks={marks.map(({ 0: run, index }) => [index, index + run.length])} />;
}

const blockText = (value: Json): string => textOf(value) ?? JSON.stringify(value, null, 2);

function isBlock(name: string, value: Json | undefined, field?: Field): boolean {
  if (typeof value === 'string')
    return COMMANDS.has(name) || value.length > LONGEST_INLINE || value.includes('\n');
  return isContainer(value) && field?.kind !== 'several' && Object.keys(value).length > 0;
}

function Inline({ value, field }: { value: Json; field: Field | undefined }): ReactNode {
  const text = valueText(value, field);
  // Quotes show the spaces at a text's ends, and that it is empty.
  const shown =
    typeof value === 'string' && (text === '' || text !== text.trim()) ? `“${text}”` : text || 'None';
  return (
    <bdi
      className={classes(typeof value !== 'string' && !field?.kind.match(/one|several/) && styles.literal)}
    >
      <Revealed text={shown} />
    </bdi>
  );
}

interface Run {
  text: string;
  added?: boolean;
  removed?: boolean;
}

/** `signs` is for lines that do not start with their own + or -. */
function Lines({ runs, signs }: { runs: Run[]; signs?: boolean }): ReactNode {
  return (
    <pre className={classes(styles.block, styles.lines, signs && styles.signs)} dir="ltr">
      {runs.map(({ text, added, removed }, index) => {
        const Tag = added ? 'ins' : removed ? 'del' : 'span';
        return (
          <Tag key={index}>
            <Revealed text={text} />
          </Tag>
        );
      })}
    </pre>
  );
}

function Patch({ text }: { text: string }): ReactNode {
  const runs = text.match(/(?:^\+.*\n?)+|(?:^-.*\n?)+|[^\n]+\n?|\n/gm) ?? [];
  return <Lines runs={runs.map((run) => ({ text: run, added: run[0] === '+', removed: run[0] === '-' }))} />;
}

const Difference = memo(function Difference({ before, after }: { before: string; after: string }): ReactNode {
  const changes = diffLines(`${before}\n`, `${after}\n`, { maxEditLength: MOST_EDITS });
  const runs = changes?.flatMap(({ value, added, removed }) =>
    (added || removed ? value.split(/(?<=\n)/) : [value]).map((text) => ({ text, added, removed })),
  );
  return (
    <Lines
      signs
      runs={
        runs ?? [
          { text: before, removed: true },
          { text: after, added: true },
        ]
      }
    />
  );
});

interface ValueProps {
  name: string;
  value: Json | undefined;
  /** What the value is changed to. */
  changed?: Json | undefined;
  field?: Field | undefined;
}

export function Value({ name, value, changed, field }: ValueProps): ReactNode {
  if (changed !== undefined) {
    if (isBlock(name, value, field) || isBlock(name, changed, field))
      return <Difference before={value === undefined ? '' : blockText(value)} after={blockText(changed)} />;
    return (
      <span className={styles.change}>
        {value !== undefined && (
          <>
            <del>
              <Inline value={value} field={field} />
            </del>
            {' → '}
          </>
        )}
        <ins>
          <Inline value={changed} field={field} />
        </ins>
      </span>
    );
  }
  if (value === undefined) return null;
  if (!isBlock(name, value, field)) return <Inline value={value} field={field} />;
  const text = blockText(value);
  if (typeof value === 'string' && PATCH.test(text)) return <Patch text={text} />;
  return (
    <pre className={styles.block} dir="ltr">
      <Revealed text={text} />
    </pre>
  );
}

/** One row of a `styles.rows` list. */
export function Row({
  label,
  isWide,
  children,
}: {
  label: string;
  isWide?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={classes(isWide && styles.wide)}>
      <dt>
        <bdi>
          <Revealed text={label} />
        </bdi>
      </dt>
      <dd>{children}</dd>
    </div>
  );
}

/** An `old_string` beside a `new_string` is an edit to a file, and reads best as one difference. */
export function Values({
  values,
  changes = {},
  fields = [],
}: {
  values: JsonObject;
  changes?: JsonObject | undefined;
  fields?: Field[];
}): ReactNode {
  const names = [...new Set([...Object.keys(values), ...Object.keys(changes)])];
  const textAt = (name: string): string | undefined =>
    Object.hasOwn(changes, name) ? undefined : textOf(member(values, name));
  const [before, after] = [textAt('old_string'), textAt('new_string')];
  const isEdit = before !== undefined && after !== undefined;
  if (names.length === 0) return null;
  return (
    <dl className={styles.rows}>
      {names.map((name) => {
        if (isEdit && name === 'new_string') return <Fragment key={name} />;
        if (isEdit && name === 'old_string')
          return (
            <Row key={name} label="old_string → new_string" isWide>
              <Difference before={before} after={after} />
            </Row>
          );
        const [value, changed, field] = [
          member(values, name),
          member(changes, name),
          fields.find((each) => each.name === name),
        ];
        return (
          <Row
            key={name}
            label={field?.label ?? name}
            isWide={isBlock(name, value, field) || isBlock(name, changed, field)}
          >
            <Value name={name} value={value} changed={changed} field={field} />
          </Row>
        );
      })}
    </dl>
  );
}
