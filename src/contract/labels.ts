import { z } from 'zod';
import { LIMITS } from '../shared/limits.ts';
import { labelName } from './names.ts';
import { PRIORITIES } from './priorities.ts';
import { nothing, procedure, type Undoable } from './procedure.ts';
import { byIds } from './tasks.ts';

export const priority = z.string().trim().toLowerCase().pipe(z.enum(PRIORITIES));

export interface Label {
  id: string;
  name: string;
  tasks: number;
  /** How many of its tasks wait for the owner. */
  waiting: number;
}

const labelNames = z.array(labelName).max(LIMITS.labelsAtOnce).default([]);

export const labelProcedures = {
  'labels.list': procedure('owner', nothing).returns<Label[]>(),
  'labels.rename': procedure('owner', z.object({ name: labelName, to: labelName })).returns<{
    name: string;
  }>(),
  /** Takes the label off every task. This cannot be undone. */
  'labels.delete': procedure('owner', z.object({ name: labelName })).returns<{
    name: string;
    count: number;
    /** The titles of the rules that will add it again. */
    rules: string[];
  }>(),
  /** A new name makes a label, and a label goes with its last task. */
  'tasks.label': procedure(
    'scoped',
    byIds.extend({ add: labelNames, remove: labelNames }),
  ).returns<Undoable>(),
  'tasks.prioritize': procedure('scoped', byIds.extend({ priority })).returns<Undoable>(),
};
