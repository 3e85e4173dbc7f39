import { describe } from 'vitest';
import { snapshotStack } from '../support/snapshot-stack.js';
import { restores } from './suites/restores.js';
import { snapshots } from './suites/snapshots.js';
import { storeFaults } from './suites/store-faults.js';

const rig = snapshotStack({ direct: true });

describe.concurrent('with a store that works', () => {
  snapshots(rig);
  restores(rig);
});
describe('with a store that fails', () => storeFaults(rig));
