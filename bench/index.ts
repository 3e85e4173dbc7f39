/** `npm run bench -- [tenants] [planes] [command] [--chart <ref>] [--tenants <n>]` */
import { parseArgs } from 'node:util';
import { benchCommand } from './command.js';
import { benchPlanes } from './planes.js';
import { benchTenants } from './tenants.js';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { chart: { type: 'string' }, tenants: { type: 'string', default: '10' } },
});
const count = Number(options.tenants);
if (!Number.isInteger(count) || count < 1 || count > 60) {
  throw new Error('--tenants must be a whole number from 1 to 60');
}

const parts = new Map([
  ['tenants', () => benchTenants(count, options.chart)],
  ['planes', benchPlanes],
  ['command', benchCommand],
]);
for (const name of positionals.length > 0 ? positionals : parts.keys()) {
  const part = parts.get(name);
  if (!part) throw new Error(`there is no benchmark ${name}; choose from ${[...parts.keys()].join(', ')}`);
  await part();
}
