import { describe } from 'vitest';
import { ownStack } from '../support/isolated.js';
import { charts } from './suites/charts.js';
import { install } from './suites/install.js';
import { startup } from './suites/startup.js';

const rig = ownStack({ withoutWorker: true });

describe('where the vCluster chart comes from', () => charts(rig));
describe('starting', () => startup(rig));
// Last, since it installs the chart anew.
describe('a production install', () => install(rig));
