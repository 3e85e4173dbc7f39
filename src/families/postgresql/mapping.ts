/** Maps Tenure's names and schedules to CloudNativePG's. */
import type { Place } from '../adapter.js';

/** Only the operator's webhook checks this. */
const MAX_NAME_LENGTH = 50;

export const clusterRef = ({ namespace, name }: Place) => ({
  namespace,
  name: name.slice(0, MAX_NAME_LENGTH).replace(/-+$/, ''),
});

/** Selects the operator's objects of one role, such as `podRole=instance`. */
export const partsOf = (place: Place, role: string) => ({
  namespace: place.namespace,
  labelSelector: `cnpg.io/cluster=${clusterRef(place).name},cnpg.io/${role}`,
});

const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];

function withoutDaySeven(given: string): string {
  const item = given
    .toLowerCase()
    .replace(/(?<!^sun)-sun/, '-7')
    .replace(/[a-z]{3}/g, (name) => String(DAYS.indexOf(name)));
  const [matched, from = '7', step = '1'] = /^(?:(\d)-)?7(?:\/(\d+))?$/.exec(item) ?? [];
  if (!matched) return item;
  const days = [];
  for (let day = Number(from); day <= 7; day += Number(step) || 1) days.push(day % 7);
  return days.join(',');
}

/** The operator expects a leading seconds field, and accepts Sunday only as 0. */
export const sixFields = (schedule: string): string =>
  `0 ${schedule.replace(/\S+$/, (days) => days.split(',').map(withoutDaySeven).join(','))}`;
