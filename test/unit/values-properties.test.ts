import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mergeValues } from '../../src/domain/values.js';
import { forAll } from '../support/properties.js';

/** Few keys, so that two trees meet often; and among them those that every object inherits. */
const KEYS = ['a', 'b', 'a.b', '__proto__', 'constructor'];
const plainLeaf = fc.oneof(fc.constantFrom(0, 1, '', 'text', false), fc.array(fc.nat(2), { maxLength: 2 }));

function treeOf(leaf: fc.Arbitrary<unknown>, depth = 3): fc.Arbitrary<Record<string, unknown>> {
  const child = depth === 1 ? leaf : fc.oneof(leaf, treeOf(leaf, depth - 1));
  return fc
    .array(fc.tuple(fc.constantFrom(...KEYS), child), { maxLength: 4 })
    .map((it) => Object.fromEntries(it));
}

const tree = treeOf(fc.oneof(plainLeaf, fc.constant(null)));
const isMap = (node) => typeof node === 'object' && node !== null && !Array.isArray(node);
const at = (root, path: string[]) =>
  path.reduce((node, key) => (isMap(node) && Object.hasOwn(node, key) ? node[key] : undefined), root);
const pathsOf = (node): string[][] =>
  isMap(node)
    ? Object.keys(node).flatMap((key) => [[key], ...pathsOf(node[key]).map((it) => [key, ...it])])
    : [];

/** Each value by its path, and so with no order of keys. */
const flat = (root) =>
  new Map(pathsOf(root).map((path) => [path.join('/'), isMap(at(root, path)) ? 'map' : at(root, path)]));
const reversed = (node) =>
  isMap(node)
    ? Object.fromEntries(
        Object.entries(node)
          .map(([key, it]) => [key, reversed(it)])
          .reverse(),
      )
    : node;

describe('merging any values', () => {
  test('gives each path what the overrides say of it, and else what the base has', () => {
    forAll(fc.tuple(tree, tree), ([base, overrides]) => {
      const expected = flat(base);
      for (const [path, value] of flat(overrides)) {
        const removes = value === null && expected.has(path);
        for (const other of expected.keys()) {
          if (value !== 'map' && other.startsWith(`${path}/`)) expected.delete(other);
        }
        if (removes) expected.delete(path);
        else expected.set(path, value);
      }
      expect(flat(mergeValues(base, overrides))).toEqual(expected);
    });
  });

  test('changes nothing when either side is empty', () => {
    forAll(tree, (values) => {
      expect([flat(mergeValues(values, {})), flat(mergeValues({}, values))]).toEqual([
        flat(values),
        flat(values),
      ]);
    });
  });

  test('does the same the second time, unless the overrides hold a null', () => {
    forAll(fc.tuple(tree, treeOf(plainLeaf)), ([base, overrides]) => {
      const once = mergeValues(base, overrides);
      expect(flat(mergeValues(once, overrides))).toEqual(flat(once));
    });
  });

  test('does not depend on the order of keys', () => {
    forAll(fc.tuple(tree, tree), ([base, overrides]) => {
      expect(flat(mergeValues(reversed(base), reversed(overrides)))).toEqual(
        flat(mergeValues(base, overrides)),
      );
    });
  });

  test('leaves its arguments and every prototype as they were', () => {
    forAll(fc.tuple(tree, tree), (both) => {
      const before = JSON.stringify(both);
      const merged = mergeValues(...both);
      expect(JSON.stringify(both)).toBe(before);
      const maps = [merged, ...pathsOf(merged).map((path) => at(merged, path))].filter(isMap);
      expect(maps.every((it) => Object.getPrototypeOf(it) === Object.prototype)).toBe(true);
      expect(Object.keys(Object.prototype)).toEqual([]);
    });
  });
});
