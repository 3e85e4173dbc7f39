import { expect, test } from 'vitest';
import { positionOf, queuedOperation } from '../../src/domain/service/operation-queue.js';

const operation = (name: string, phase?: string, type = 'Backup', service = 'orders') =>
  queuedOperation({
    metadata: { namespace: 'shop', name, uid: name, creationTimestamp: '2026-01-01T00:00:00Z' },
    spec: { type, serviceRef: { name: service } },
    status: phase && { phase },
  } as any);

const among = (others: ReturnType<typeof operation>[], accepted = 0) => ({
  contenders: (queue: string) => others.filter((it) => it.queue === queue),
  withKey: () => [],
  countAccepted: () => accepted,
});

test.for([
  ['an earlier one', operation('a'), 'Behind'],
  ['a later one that runs', operation('c', 'Running'), 'Behind'],
  ['a later one', operation('c', 'Pending'), undefined],
  ['its own outdated entry', operation('b', 'Running'), undefined],
  ["another service's", operation('a', 'Running', 'Backup', 'other'), undefined],
  ['an expansion', operation('a', 'Running', 'ExpandStorage'), undefined],
] as const)('a backup beside %s', ([, other, position]) => {
  expect(positionOf(operation('b'), among([other]))).toBe(position);
});

test('an operation that runs goes on, and a restore waits for no other', () => {
  expect(positionOf(operation('b', 'Running'), among([operation('a', 'Running')]))).toBeUndefined();
  const restore = (name: string, phase?: string) => operation(name, phase, 'RestoreToNew');
  expect(positionOf(restore('b'), among([restore('a', 'Running')]))).toBeUndefined();
});

test('past 1,000 open operations, a Project keeps those and gets no more', () => {
  const positions = [
    positionOf(operation('b'), among([], 999)),
    positionOf(operation('b'), among([], 1000)),
    positionOf(operation('b', 'Pending'), among([], 1000)),
  ];
  expect(positions).toEqual([undefined, 'OverLimit', undefined]);
});
