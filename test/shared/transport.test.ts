import { expect, test } from 'vitest';
import { sharedWorld } from '../support/shared.js';

const world = sharedWorld();

test("a process that stands still for longer than a request's deadline does not blame the API server", async () => {
  const answer = world.kube.transport.text({ method: 'GET', path: '/livez' });
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10_500);
  expect(await answer).toBe('ok');
});
