import { ChevronRight } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import type { Json, JsonObject } from '../../a2a/model/a2a-types.ts';
import { isContainer } from '../../shared/json.ts';
import { counted } from '../core/format.ts';
import { Button } from './button.tsx';
import styles from './json-tree.module.css';

const CHILDREN_AT_A_TIME = 100;
const LONGEST_STRING_SHOWN = 5000;
/** A branch starts open if it holds no more than this many values, at any depth. */
const MOST_VALUES_OPEN = 24;
const MOST_SIBLINGS_OPEN = 8;

interface NodeProps<Value> {
  name: string | null;
  value: Value;
  /** The node has many siblings, so it starts collapsed. */
  hasManySiblings?: boolean;
}

function isSmall(value: Json): boolean {
  const values = [value];
  for (const each of values) {
    const children = isContainer(each) ? Object.values(each as JsonObject) : [];
    if (values.length + children.length > MOST_VALUES_OPEN) return false;
    values.push(...children);
  }
  return true;
}

function Name({ name }: { name: string | null }): ReactNode {
  return name !== null && <bdi className={styles.name}>{name}: </bdi>;
}

function Branch({ name, value, hasManySiblings }: NodeProps<Json[] | JsonObject>): ReactNode {
  const keys = useMemo(() => (Array.isArray(value) ? null : Object.keys(value)), [value]);
  const size = Array.isArray(value) ? value.length : keys!.length;
  const [open, setOpen] = useState(() => name === null || (!hasManySiblings && isSmall(value)));
  const [shown, setShown] = useState(CHILDREN_AT_A_TIME);
  const children = (): [string, Json][] =>
    Array.isArray(value)
      ? Object.entries(value.slice(0, shown))
      : keys!.slice(0, shown).map((key) => [key, value[key]!]);
  return (
    <div>
      <button type="button" className={styles.toggle} aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        <span>
          <Name name={name} />
          <span className={styles.size}>
            {keys ? `{ ${counted(size, 'key')} }` : `[ ${counted(size, 'item')} ]`}
          </span>
        </span>
      </button>
      {open && (
        <div className={styles.children}>
          {children().map(([key, child]) => (
            <Node key={key} name={key} value={child} hasManySiblings={size > MOST_SIBLINGS_OPEN} />
          ))}
          {size > shown && (
            <Button variant="quiet" onPress={() => setShown(shown * 2)}>
              Show more
            </Button>
          )}
        </div>
      )}
    </div>
  );
}

function Node({ name, value, hasManySiblings }: NodeProps<Json>): ReactNode {
  const [isWhole, setWhole] = useState(false);
  if (isContainer(value))
    return <Branch name={name} value={value as Json[] | JsonObject} hasManySiblings={hasManySiblings} />;
  const isLong = !isWhole && typeof value === 'string' && value.length > LONGEST_STRING_SHOWN;
  return (
    <div className={styles.leaf}>
      <Name name={name} />
      <bdi className={typeof value === 'string' ? undefined : styles.literal}>
        {JSON.stringify(isLong ? `${value.slice(0, LONGEST_STRING_SHOWN)}…` : value)}
      </bdi>
      {isLong && (
        <Button variant="quiet" onPress={() => setWhole(true)}>
          Show all {counted(value.length, 'character')}
        </Button>
      )}
    </div>
  );
}

/** Draws only the branches that are open, so a large value costs what is on screen. */
export function JsonTree({ value }: { value: Json }): ReactNode {
  return (
    <div className={styles.tree} dir="ltr">
      <Node name={null} value={value} />
    </div>
  );
}
