import { setImmediate as turn } from 'node:timers/promises';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { Precedence } from '../../src/watches/precedence.js';
import { WakeUpQueue } from '../../src/watches/queue.js';
import { Pacer } from '../../src/watches/tenant/pacer.js';

const never = () => new Promise<void>(() => undefined);

test('after a start, workflows at rest are woken one after another, and news goes ahead of them', async () => {
  const delivered: string[] = [];
  const takers: (() => void)[] = [];
  const queue = new WakeUpQueue(
    {
      deliver: (key) => Promise.resolve(void delivered.push(key)),
      isAtRest: (key) => key !== 'failed',
      isNew: (key) => key === 'new',
      taken: () => new Promise((resolve) => takers.push(resolve)),
    },
    pino({ enabled: false }),
  );
  for (const key of ['a', 'b', 'c', 'failed', 'new']) queue.add(key);
  const ending = new AbortController();
  onTestFinished(() => ending.abort());
  queue.start(ending.signal);
  expect(delivered.splice(0)).toEqual(['new']);
  queue.release();
  queue.add('c');
  await turn();
  expect(delivered).toEqual(['a', 'failed', 'c']);
  takers[0]?.();
  await expect.poll(() => delivered, { timeout: 30_000 }).toEqual(['a', 'failed', 'c', 'b']);
});

test('new tenants go in as others arrive, and one that is deleted does not wait its turn', () => {
  const woken: string[] = [];
  const pacer = new Pacer((name) => woken.push(name), 1);
  for (const name of 'abcdefghij') pacer.newcomer(name);
  expect(woken.join('')).toBe('abcdefg');
  pacer.urgent('j');
  pacer.arrived('c');
  expect([woken.join(''), pacer.isWaiting('i')]).toEqual(['abcdefgjh', true]);
});

test('a burst pauses for news, even for news that is never taken up, but not twice in a row', async () => {
  const precedence = new Precedence();
  const isPaused = () => Promise.race([precedence.giveWay().then(() => false), turn(true)]);
  precedence.claim(never);
  expect(await isPaused()).toBe(false);

  precedence.isBursting = () => true;
  precedence.claim(never);
  expect(await isPaused()).toBe(true);
  await precedence.giveWay();
  precedence.claim(never);
  expect(await isPaused()).toBe(false);
});
