// The one model of a decision. Each format that callers use is an adapter to it.
import type { Json, JsonObject } from '../a2a-types.ts';

export const DECISIONS_EXTENSION = 'urn:intray:decisions:v1';

/** A request past any of these is not read as a decision, and stays plain data. */
export const DECISION_LIMITS = {
  characters: 256 * 1024,
  questions: 20,
  schemaCharacters: 32 * 1024,
  schemaDepth: 10,
  fields: 100,
  options: 500,
  patternCharacters: 256,
} as const;

export interface Option {
  value: Json;
  label: string;
}

export type FieldType =
  | { kind: 'text'; format?: string; pattern?: string; min?: number; max?: number }
  | { kind: 'number'; isWhole?: boolean; min?: number; max?: number; above?: number; below?: number }
  | { kind: 'switch' }
  | { kind: 'one'; options: Option[] }
  | { kind: 'several'; options: Option[]; min?: number; max?: number }
  /** An argument that is a list, an object or null. */
  | { kind: 'json' };

export type Field = FieldType & { name: string; label: string; description: string; isRequired: boolean };

/** One action to approve, or one form to fill in. */
export interface Question {
  /** The asker's own words. It may be empty. */
  message: string;
  /** The name of the action. A form has none. */
  action: string | null;
  /** What is shown and cannot be changed. */
  fixed: JsonObject;
  /** The values that `fields` start with: an action's arguments, or a form's defaults. */
  values: JsonObject;
  fields: Field[];
  /** `respond` is an answer in words, in place of running the action. */
  allows: Record<'accept' | 'edit' | 'reject' | 'respond', boolean>;
}

/** What is decided about one question. */
export interface Verdict {
  type: 'accept' | 'reject' | 'respond';
  /** Only the values that differ from the question's. In a form, null leaves a field out. */
  values?: JsonObject | undefined;
  reason?: string | undefined;
}

/** What an adapter makes of one data part. */
export interface Request {
  questions: Question[];
  /** Takes one checked verdict for each question. */
  write(verdicts: Verdict[]): { data: Json; metadata?: JsonObject; text?: string | undefined };
  /** Reads an answer back, with all of its values. Undefined if the data is no answer to this request. */
  read(answer: Json): (Verdict | undefined)[] | undefined;
}

export type Adapter = (data: Json) => Request | undefined;

/** Every value that an accepted question ends with. One that was not changed is the very value that came. */
export function valuesOf({ action, values }: Question, verdict: Verdict): JsonObject {
  const all = { ...values, ...verdict.values };
  return action === null
    ? Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null))
    : all;
}

/** The options of a form that asks for nothing but one of them. */
export function choiceOf({ action, fields }: Question): (Field & { kind: 'one' }) | undefined {
  const [field] = fields;
  return action === null && fields.length === 1 && field?.kind === 'one' ? field : undefined;
}
