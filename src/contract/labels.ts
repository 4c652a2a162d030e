import { z } from 'zod';
import { LIMITS } from '../shared/limits.ts';
import { labelName } from './names.ts';
import { PRIORITIES } from './priorities.ts';
import { procedure, type Undoable } from './procedure.ts';
import { byIds } from './tasks.ts';

export const priority = z.string().trim().toLowerCase().pipe(z.enum(PRIORITIES));

const labelNames = z.array(labelName).max(LIMITS.labelsAtOnce).default([]);

export const labelProcedures = {
  /** A new name makes a label, and a label goes with its last task. */
  'tasks.label': procedure(
    'scoped',
    byIds.extend({ add: labelNames, remove: labelNames }),
  ).returns<Undoable>(),
  'tasks.prioritize': procedure('scoped', byIds.extend({ priority })).returns<Undoable>(),
};
