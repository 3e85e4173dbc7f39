import { describe, expect, test } from 'vitest';
import { bindingOf, MAX_RELEASED } from '../../src/domain/claim/binding.js';
import { decide } from '../../src/domain/claim/status.js';
import { parseCluster } from '../../src/domain/explain/subject.js';
import { usageOf } from '../../src/domain/explain/usage.js';
import { classFaults, resolve } from '../../src/domain/tenant/class.js';
import { membershipOf } from '../../src/domain/tenant/members.js';
import { claimedTenantName } from '../../src/kube/ids.js';
import { platformWith } from '../support/platform.js';

const platform = platformWith();
const CREATED = '2026-01-01T00:00:00Z';
const NOW = Date.parse('2026-04-10T12:00:00Z');
const object = (name: string, spec = {}, more: any = {}): any => ({
  ...more,
  metadata: { name, uid: `${name}-uid`, generation: 1, creationTimestamp: CREATED, ...more.metadata },
  spec,
});
const resolved = (spec, classSpec, more = {}) =>
  resolve(
    object('t', { owner: 'o', className: 'c', ...spec }, more),
    classSpec && object('c', classSpec),
    platform,
    NOW,
  );

describe('a class', () => {
  test('gives what a tenant leaves out: its default, or else its limit', () => {
    const { tenant } = resolved(
      { resources: { cpu: '', storage: '1Gi' } },
      {
        defaults: { resources: { cpu: 2 } },
        limits: { resources: { cpu: 4, memory: '8Gi', storage: '9Gi' }, expiresAfter: '3d' },
      },
    );
    expect(tenant.spec).toMatchObject({
      resources: { cpu: '2', memory: '8Gi', storage: '1Gi' },
      expiresAfter: '3d',
    });
  });

  test('isolates and allows no override unless it says so, and never lowers the floor', () => {
    expect(resolved({}, {}).platform).toMatchObject({
      isolation: { floor: { podSecurity: 'baseline', network: 'Isolated' } },
      overridesPolicy: { enforced: true, allowed: [] },
    });
    const loose = object('c', { isolation: { podSecurity: 'privileged', network: 'Open' } });
    const { floor } = resolve(
      object('t', { className: 'c' }),
      loose,
      platformWith({ TENURE_POD_SECURITY: 'baseline' }),
    ).platform.isolation;
    expect(floor).toEqual({ podSecurity: 'baseline', network: 'Open' });
  });

  test.for([
    { expiresAfter: '0s' },
    { expiresAfter: '6M' },
    { expiresAfter: '4d' },
    { sleepSchedule: { sleep: '0 20 * * *', wake: '0 7 * * *', timeZone: 'Nowhere' } },
  ])('keeps its limit on the lifetime of a tenant with %j', (spec) => {
    const { tenant, classing } = resolved(spec, { limits: { expiresAfter: '3d' } });
    expect([tenant.spec.expiresAfter, tenant.spec.sleepSchedule, classing.faults.length]).toEqual([
      '3d',
      undefined,
      1,
    ]);
  });

  test.for([
    [
      { expiresAfter: '9d', maxExpiresAfter: '9d', expiryGrace: '2d' },
      { expiresAfter: '9d', maxExpiresAfter: '9d', expiryGrace: '2d' },
    ],
    [
      { expiresAfter: '1d', maxExpiresAfter: '1d', expiryGrace: '1m' },
      { expiresAfter: '3d', maxExpiresAfter: '3d', expiryGrace: '1h' },
    ],
    [{ expiryGrace: '1h' }, { expiryGrace: '1h' }],
  ])('that is edited only lengthens the terms %j', ([classTerms, expected]) => {
    const edited = { limits: { expiresAfter: '3d' }, expiryGrace: '1h' };
    expect(resolved({}, edited, { status: { className: 'c', classTerms } }).classing.terms).toEqual(expected);
  });

  test('does not expire a tenant that is older than its lifetime when it joins', () => {
    const { tenant } = resolved({}, { limits: { expiresAfter: '4h' } }, { status: { storage: {} } });
    expect(tenant.spec.expiresAfter).toBe('100d4h');
  });

  test.for([
    ['0.19.6', 1],
    ['>=0.10', 1],
    ['v0.20.0', 0],
    ['0.35.x', 0],
  ] as const)('takes chart version %s with %i faults', ([version, count]) => {
    expect(resolved({ vcluster: { version } }, {}).classing.faults).toHaveLength(count);
  });

  test('that is missing leaves the spec and the recorded terms', () => {
    const status = { className: 'c', classTerms: { expiresAfter: '9d' } };
    expect(resolved({}, undefined, { status }).classing).toMatchObject({
      unusable: 'there is no TenantClass c',
      terms: status.classTerms,
    });
  });

  test('gives its schedule to a tenant that has only been woken', () => {
    const [sleepSchedule, awakeUntil] = [{ sleep: '0 20 * * *', wake: '0 7 * * *' }, CREATED];
    const { tenant } = resolved({ sleepSchedule: { awakeUntil } }, { defaults: { sleepSchedule } });
    expect(tenant.spec.sleepSchedule).toEqual({ ...sleepSchedule, awakeUntil });
  });

  test('names each of its own faults', () => {
    const spec = {
      defaults: { resources: { cpu: 5 }, expiresAfter: '2d' },
      limits: { resources: { cpu: 4 }, expiresAfter: '1d' },
      expiryGrace: '0s',
    };
    expect([...classFaults(spec)]).toEqual([
      'spec.defaults.resources.cpu 5 exceeds the limit of 4',
      'spec.defaults.expiresAfter exceeds its limit',
      'spec.expiryGrace must be from 1s to 3650d',
    ]);
  });
});

describe('a claim', () => {
  const claimRef = { namespace: 'red', name: 'dev', namespaceUID: 'red-uid' };
  const isDefault = (creationTimestamp: string) => ({
    metadata: { creationTimestamp, annotations: { 'tenure.dev/is-default-class': 'true' } },
  });
  const facts = (spec, more: any = {}) => ({
    ...{
      namespace: object('red'),
      tenantName: 't',
      classes: [object('c', {}, isDefault(CREATED))],
      released: 0,
      platform,
      now: NOW,
    },
    ...more,
    claim: object('dev', spec, {
      metadata: { namespace: 'red', finalizers: ['tenure.dev/claim'], ...more.metadata },
    }),
  });
  const own = (spec = {}, more = {}) =>
    object('t', { owner: 'red', className: 'c', claimRef, ...spec }, more);

  test('has a Tenant name that is valid, and that no other claim has', () => {
    const refs = [
      ['a-b', 'c'],
      ['a', 'b-c'],
      ['a', 'b.c'],
      ['1', '2'],
      ['x'.repeat(20), 'y'],
      ['x'.repeat(63), 'y'],
      ['x'.repeat(63), 'z'],
    ];
    const names = refs.map(([namespace = '', name = '']) => claimedTenantName({ namespace, name }));
    expect(new Set(names.filter((it) => /^[a-z][-a-z0-9]{0,38}[a-z0-9]$/.test(it))).size).toBe(refs.length);
    expect(claimedTenantName({ namespace: 'payments', name: 'dev' })).toBe('c-payments-dev-d083e698f831a172');
  });

  test('that names no class gets the newest default that its namespace is offered', () => {
    const elsewhere = object(
      'other',
      { namespaceSelector: { matchLabels: { a: 'b' } } },
      isDefault('2026-03-01T00:00:00Z'),
    );
    const classes = [
      object('old', {}, isDefault(CREATED)),
      object('new', {}, isDefault('2026-02-01T00:00:00Z')),
      elsewhere,
    ];
    expect(bindingOf(facts({}, { classes })).tenant?.spec.className).toBe('new');
  });

  test.for([
    ['60d', '60d'],
    ['1d', undefined],
  ])('that is applied again without its expiresAfter of %s keeps %s', ([expiresAfter, kept]) => {
    const tenant = own({ expiresAfter }, { status: { className: 'c', classTerms: { expiresAfter: '30d' } } });
    expect(bindingOf(facts({}, { tenant })).tenant?.spec.expiresAfter).toBe(kept);
  });

  test.for([
    [{ expiresAfter: '20d' }, {}, { expiresAfter: '20d' }],
    [{}, {}, {}],
    [{}, { expiresAfter: '30d' }, {}],
    [{ expiresAfter: '1d' }, {}, { expiresAfter: '7d' }],
    [{ expiresAfter: '6M' }, {}, { expiresAfter: '7d' }],
    [{ expiresAfter: '20d' }, { maxExpiresAfter: '2w' }, { expiresAfter: '7d' }],
    [{ expiresAfter: '20d', deletionProtection: true }, undefined, { expiresAfter: '7d' }],
    [{ expiresAfter: '7d', deletionProtection: true }, {}, { expiresAfter: '7d', deletionProtection: true }],
    [{ expiresAfter: '7d', deletionProtection: true }, { maxExpiresAfter: '2w' }, { expiresAfter: '7d' }],
  ])('that is refused, and asks for %j under the terms %j, has %j', ([asked, classTerms, applied]) => {
    const tenant = own({ expiresAfter: '7d' }, { status: { className: 'c', classTerms } });
    const binding = bindingOf(facts({ ...asked, snapshots: { schedule: 'nightly' } }, { tenant }));
    expect(binding.obstacle?.reason).toBe('InvalidSpec');
    expect(binding.tenant?.spec).toEqual({ ...own().spec, ...applied });
  });

  test('follows its Tenant into the class that an operator has given it', () => {
    expect(bindingOf(facts({ className: 'earlier' }, { tenant: own() })).tenant?.spec.className).toBe('c');
  });

  test("cannot change overrides under an operator's exemption, but still changes its members", () => {
    const vcluster = { valuesOverrides: { rbac: { a: 1 } } };
    const tenant = own({ vcluster }, { metadata: { annotations: { 'tenure/overrides-exempt': 'true' } } });
    const members = [{ kind: 'User', name: 'ann', role: 'view' }];
    expect(bindingOf(facts({ vcluster }, { tenant })).obstacle).toBeUndefined();
    const binding = bindingOf(
      facts({ members, vcluster: { valuesOverrides: { rbac: { a: 2 } } } }, { tenant }),
    );
    expect(binding).toMatchObject({
      obstacle: { reason: 'InvalidSpec' },
      tenant: { spec: { vcluster, members } },
    });
  });

  test.for([
    ['TooManyRetained', {}, { released: MAX_RELEASED }],
    [
      'ClassMismatch',
      { className: 'other' },
      { tenant: own({ claimRef: { ...claimRef, releasedAt: CREATED } }) },
    ],
    ['TenantNotOwn', {}, { tenant: own({ claimRef: { ...claimRef, name: 'other' } }) }],
    ['TenantNotOwn', {}, { tenant: own({ claimRef: { ...claimRef, namespaceUID: 'earlier' } }) }],
  ] as const)('stays unbound with %s', ([reason, spec, more]) => {
    expect(bindingOf(facts(spec, more))).toEqual({ obstacle: expect.objectContaining({ reason }) });
  });

  test.for([
    ['Release', {}, own()],
    ['DeleteTenant', { reclaimPolicy: 'Delete' }, own()],
    ['Release', { reclaimPolicy: 'Delete', deletionProtection: true }, own()],
    ['Release', { reclaimPolicy: 'Delete' }, own({}, { status: { protectedServices: ['shop/orders'] } })],
    [undefined, { reclaimPolicy: 'Delete' }, own({}, { metadata: { deletionTimestamp: CREATED } })],
    [
      'RemoveFinalizer',
      { reclaimPolicy: 'Delete' },
      own({ claimRef: { ...claimRef, namespaceUID: 'earlier' } }),
    ],
    ['RemoveFinalizer', {}, own({ claimRef: { ...claimRef, releasedAt: CREATED } })],
  ] as const)('that is deleted takes the step %s under %j', ([step, spec, tenant]) => {
    expect(
      decide(facts(spec, { tenant, metadata: { deletionTimestamp: CREATED } }), { state: 'Unavailable' })
        .step,
    ).toBe(step);
  });
});

test('a member has their highest role, and a group is not a user of its name', () => {
  const members = [
    { kind: 'User', name: 'ann', role: 'view' },
    { kind: 'Group', name: 'ops', role: 'admin' },
  ];
  const roleOf = (user: string, groups: string[] = [], spec = {}) =>
    membershipOf(object('t', { members, ...spec }), { user, groups })?.role;
  expect([roleOf('ann'), roleOf('ann', ['ops']), roleOf('ops'), roleOf('bob', ['ann'])]).toEqual([
    'view',
    'admin',
    undefined,
    undefined,
  ]);
  expect(roleOf('ann', [], { claimRef: { releasedAt: CREATED } })).toBeUndefined();
});

test.for([
  ['dev', { name: 'dev' }],
  ['Tenant/dev', { kind: 'tenant', name: 'dev' }],
  ['red/dev', { kind: 'claim', project: 'red', name: 'dev' }],
  ['claim/red/dev', { kind: 'claim', project: 'red', name: 'dev' }],
  ['tenantclaim.tenure.dev/dev', { kind: 'claim', name: 'dev' }],
] as const)('tenure tenant takes the name %s', ([text, subject]) => {
  expect(parseCluster(text)).toEqual(subject);
});

test('usage adds up quota and use, and counts what has no bound', () => {
  const hard = { 'requests.cpu': '1500m', 'requests.memory': '1Gi', 'requests.storage': '2Gi' };
  const quota = object('q', { hard }, { status: { used: { 'requests.cpu': '250m' } } });
  const tenants = [
    object('a', { owner: 'x' }),
    object('b', { owner: 'x' }, { status: { phase: 'Sleeping' } }),
    object('c', { owner: 'x' }),
  ];
  expect(usageOf(tenants, ({ metadata }) => (metadata.name === 'c' ? undefined : quota), 'owner')).toEqual([
    {
      ...{ group: 'x', tenants: 3, awake: 2, asleep: 1, unbounded: 1, cpuQuota: 3, cpuUsed: 0.5 },
      ...{ memoryQuota: 2 ** 31, memoryUsed: 0, storageQuota: 2 ** 32, storageUsed: 0 },
    },
  ]);
});
