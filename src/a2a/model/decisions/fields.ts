// Turns a JSON Schema, or an action's arguments, into fields. Only a `$ref` within the schema is followed.
import type { Json, JsonObject } from '../a2a-types.ts';
import { everyOf, fits, listOf, member, numberOf, objectOf, roomAfter, textOf } from './json.ts';
import { DECISION_LIMITS, type Field, type FieldType, type Option, type Question } from './model.ts';

/** Follows one local `$ref`, and drops the null of an optional value, as Pydantic and zod write them. */
function plain(given: Json | undefined, root: Json): JsonObject | undefined {
  let schema = objectOf(given);
  const branches = listOf(schema?.anyOf ?? schema?.allOf)?.filter((each) => member(each, 'type') !== 'null');
  if (schema && branches?.length === 1 && member(branches[0], 'const') === undefined) {
    const { anyOf: _any, allOf: _all, ...rest } = schema;
    schema = { ...objectOf(branches[0]), ...rest };
  }
  if (schema?.$ref === undefined) return schema;
  const [, place = '', name = ''] = /^#\/(\$defs|definitions)\/(.+)$/.exec(textOf(schema.$ref) ?? '') ?? [];
  const target = objectOf(member(member(root, place), name));
  return target && target.$ref === undefined ? { ...target, ...schema } : undefined;
}

function optionOf(value: Json | undefined, title: Json | undefined): Option | undefined {
  if (value === undefined || value === null || listOf(value) || objectOf(value)) return undefined;
  return { value, label: textOf(title) || (textOf(value) ?? JSON.stringify(value)) };
}

function optionsOf(schema: JsonObject | undefined): Option[] | undefined {
  const names = listOf(schema?.enumNames ?? schema?.enum_names);
  const values = schema?.const === undefined ? listOf(schema?.enum) : [schema.const];
  const options = values
    ? everyOf(values, (value, index) => optionOf(value, names?.[index]))
    : everyOf(listOf(schema?.oneOf ?? schema?.one_of ?? schema?.anyOf ?? schema?.any_of), (each) =>
        optionOf(member(each, 'const'), member(each, 'title')),
      );
  return options?.length && options.length <= DECISION_LIMITS.options ? options : undefined;
}

function typeOf(schema: JsonObject, root: Json): FieldType | undefined {
  function bound(name: string): number | undefined {
    const value = schema[name] ?? schema[name.replace(/[A-Z]/, (letter) => `_${letter.toLowerCase()}`)];
    return numberOf(value);
  }
  const options = optionsOf(schema);
  if (options) return { kind: 'one', options };
  if (schema.enum ?? schema.oneOf ?? schema.anyOf) return undefined;
  const types = (listOf(schema.type) ?? [schema.type]).filter((each) => each !== 'null');
  // Gemini's schemas name their types in capitals.
  const type = types.length === 1 && textOf(types[0])?.toLowerCase();
  if (type === 'boolean') return { kind: 'switch' };
  if (type === 'string') {
    const [format, pattern] = [textOf(schema.format), textOf(schema.pattern)];
    return { kind: 'text', format, pattern, min: bound('minLength'), max: bound('maxLength') };
  }
  if (type === 'number' || type === 'integer')
    return {
      kind: 'number',
      isWhole: type === 'integer',
      min: bound('minimum'),
      max: bound('maximum'),
      above: bound('exclusiveMinimum'),
      below: bound('exclusiveMaximum'),
    };
  const items = type === 'array' && optionsOf(plain(schema.items, root));
  return items
    ? { kind: 'several', options: items, min: bound('minItems'), max: bound('maxItems') }
    : undefined;
}

/** A definition counts each time that a field uses it, or a small schema could stand for a huge one. */
function isBounded(schema: Json): boolean {
  const { schemaCharacters, schemaDepth } = DECISION_LIMITS;
  if (!fits(schema, schemaCharacters, schemaDepth)) return false;
  let room: number = schemaCharacters;
  return Object.values(objectOf(member(schema, 'properties')) ?? {}).every((property) => {
    const field = plain(property, schema) ?? {};
    room = roomAfter({ ...field, items: plain(field.items, schema) ?? null }, room);
    return room >= 0;
  });
}

function fieldOf(name: string, root: Json): Field | undefined {
  const schema = plain(member(member(root, 'properties'), name), root);
  const type = schema && typeOf(schema, root);
  return (
    type && {
      ...type,
      name,
      label: textOf(schema.title) || name,
      description: textOf(schema.description) ?? '',
      isRequired: listOf(member(root, 'required'))?.includes(name) ?? false,
    }
  );
}

/** Undefined if the schema is past a limit, or has anything that no field can hold. */
export function formOf(message: string, schema: Json | undefined): Question | undefined {
  const root = objectOf(schema);
  if (!root || !isBounded(root) || root.$ref !== undefined) return undefined;
  const isObject = root.type === undefined ? root.properties : textOf(root.type)?.toLowerCase() === 'object';
  const properties = objectOf(root.properties ?? {});
  if (!isObject || !properties) return undefined;
  const names = Object.keys(properties);
  if (names.length > DECISION_LIMITS.fields) return undefined;
  const fields = everyOf(names, (name) => fieldOf(name as string, root));
  if (!fields || listOf(root.required)?.some((name) => !names.includes(name as string))) return undefined;
  const defaults = names.map((name): [string, Json] => [name, member(properties[name], 'default') ?? null]);
  return {
    message,
    action: null,
    fixed: {},
    values: Object.fromEntries(defaults.filter(([, value]) => value !== null)),
    fields,
    allows: { accept: true, edit: true, reject: true, respond: false },
  };
}

function kindOf(value: Json | undefined): 'text' | 'number' | 'switch' | 'json' {
  if (typeof value === 'string') return 'text';
  if (typeof value === 'boolean') return 'switch';
  return numberOf(value) === undefined ? 'json' : 'number';
}

/** An argument takes its field from the schema where that has one, and otherwise from its value. */
export function argumentFields(args: JsonObject, schema: Json | undefined = null): Field[] | undefined {
  if (!isBounded(schema)) return undefined;
  const names = new Set([...Object.keys(args), ...Object.keys(objectOf(member(schema, 'properties')) ?? {})]);
  if (names.size > DECISION_LIMITS.fields) return undefined;
  return [...names].map((name) => ({
    ...(fieldOf(name, schema) ?? { kind: kindOf(member(args, name)), description: '', isRequired: false }),
    name,
    // A title could pass one argument off as another.
    label: name,
  }));
}
