import { expect, test } from 'vitest';
import { scheduledTimes } from '../../src/domain/snapshot/schedule.js';
import { snapshotSchedule } from '../../src/workflows/index.js';
import { failing, Scripted, START } from './support/scripted.js';
import { DAY, HOUR } from './support/time.js';

function scheduled(schedule: string) {
  const spec: { schedule?: string } = { schedule };
  const activities: Scripted['activities'] = {
    observeSchedule: () => scheduledTimes(spec, workflow.now) ?? null,
    requestScheduledSnapshot: () => undefined,
  };
  const workflow = new Scripted(snapshotSchedule, { name: 'acme' }, activities);
  /** In hours since the start. */
  const timesAskedFor = () =>
    workflow.calls
      .filter(({ name }) => name === 'requestScheduledSnapshot')
      .map(({ args }) => (args[1] - START) / HOUR);
  return { spec, activities, workflow, timesAskedFor };
}

test('each time gets one snapshot, across wake-ups and runs', async () => {
  const { workflow, timesAskedFor } = scheduled('0 2 * * *');
  await workflow.run(3 * HOUR);
  await workflow.signal();
  await workflow.run(39 * DAY);
  expect(timesAskedFor()).toEqual(Array.from({ length: 40 }, (_, day) => 24 * day + 2));
  expect(workflow.continuations).toBeGreaterThan(0);
});

test.for([
  ['30 23 * * *', [-0.5]],
  ['30 22 * * *', []],
] as const)('a new workflow for %s makes up only for the last hour', async ([schedule, times]) => {
  const { workflow, timesAskedFor } = scheduled(schedule);
  await workflow.run(HOUR);
  expect(timesAskedFor()).toEqual(times);
});

test('after an outage it makes up for the last time alone', async () => {
  const { activities, workflow, timesAskedFor } = scheduled('0 2 * * *');
  const { observeSchedule } = activities;
  await workflow.run();
  activities.observeSchedule = failing('no answer');
  await workflow.run(3 * DAY);
  Object.assign(activities, { observeSchedule });
  await workflow.run(HOUR);
  expect(timesAskedFor()).toEqual([50]);
});

test('it ends with its schedule', async () => {
  const { spec, workflow } = scheduled('0 2 * * *');
  await workflow.run();
  delete spec.schedule;
  expect((await workflow.signal()).execution).toBeUndefined();
});
