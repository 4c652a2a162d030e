// Reads a stranger's JSON, which may have any shape.
import { isContainer, plainNumber } from '../../../shared/json.ts';
import type { Json, JsonObject } from '../a2a-types.ts';

type Given = Json | undefined;

export function numberOf(value: Given): number | undefined {
  const number = plainNumber(value);
  return typeof number === 'number' ? number : undefined;
}

export const objectOf = (value: Given): JsonObject | undefined =>
  isContainer(value) && !Array.isArray(value) ? (value as JsonObject) : undefined;

export const textOf = (value: Given): string | undefined => (typeof value === 'string' ? value : undefined);

export const listOf = (value: Given): Json[] | undefined => (Array.isArray(value) ? value : undefined);

export function member(value: Given, name: string): Given {
  const object = objectOf(value);
  return object && Object.hasOwn(object, name) ? object[name] : undefined;
}

/** Undefined unless there is a list, and every item of it can be read. */
export function everyOf<Item>(
  list: Json[] | undefined,
  read: (item: Json, index: number) => Item | undefined,
): Item[] | undefined {
  const items = list?.map(read);
  return items?.every((item) => item !== undefined) ? items : undefined;
}

export const isSame = (a: Given, b: Given): boolean => JSON.stringify(a) === JSON.stringify(b);

export const fits = (value: Json, characters: number, depth = Infinity): boolean =>
  roomAfter(value, characters, depth) >= 0;

/** Negative if the value does not fit. It stops at the limit, so a huge value costs no more than one that just fits. */
export function roomAfter(value: Json, characters: number, depth = Infinity): number {
  let room = characters;
  function visit(each: Given, level: number): boolean {
    room -= typeof each === 'string' ? each.length + 2 : 2;
    if (room < 0 || level > depth) return false;
    if (Array.isArray(each)) return each.every((item) => visit(item, level + 1));
    const object = objectOf(each);
    for (const key in object) {
      room -= key.length;
      if (!visit(object[key], level + 1)) return false;
    }
    return true;
  }
  return visit(value, 0) ? room : -1;
}
