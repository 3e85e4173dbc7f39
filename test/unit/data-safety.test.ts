/** The rules that keep an ordinary mistake from destroying data. */
import { describe, expect, test } from 'vitest';
import { timestamp } from '../../src/domain/conditions.js';
import { ambiguityOf, parseDuration } from '../../src/domain/duration.js';
import { charged } from '../../src/domain/service/ledger.js';
import { reserve } from '../../src/domain/service/reserve.js';
import { lossSince } from '../../src/domain/tenant/data-loss.js';
import { versionFaults } from '../../src/domain/tenant/spec.js';
import { abandonmentFault, storeFaults, storeOf } from '../../src/domain/tenant/store.js';
import { noticesOf } from '../../src/domain/tenant/timetable-words.js';
import { NO_DEPENDENTS, timetableFaults, timetableOf } from '../../src/domain/tenant/timetable.js';
import { parseSettings } from '../../src/runtime/settings.js';

const HOUR = 3_600_000;

describe('the backing store', () => {
  const store = (backingStore, statefulSet = {}) => ({ controlPlane: { backingStore, statefulSet } });
  const etcd = (more = {}) => store({ etcd: { deploy: { enabled: true, ...more } } });
  const database = (dataSource: string) => store({ database: { external: { enabled: true, dataSource } } });
  const claim = (volumeClaim) => store({}, { persistence: { volumeClaim } });
  const embedded = (more = {}) => store({ etcd: { embedded: { enabled: true, ...more } } });

  test.for([
    [{}, etcd(), 'switch from SQLite to a deployed etcd'],
    [etcd(), {}, 'switch from a deployed etcd to SQLite'],
    [etcd(), embedded(), 'switch from a deployed etcd to embedded etcd'],
    [{}, database('mysql://db/a'), 'switch from SQLite to an external database'],
    [
      database('mysql://db/a'),
      database('mysql://db/b'),
      'take an external database from its volume or address',
    ],
    [{}, claim({ enabled: false }), 'take SQLite from'],
    [{}, claim({ enabled: null }), 'take SQLite from'],
    [{}, store({}, { persistence: { dataVolume: [{ name: 'data', emptyDir: {} }] } }), 'take SQLite from'],
    [{}, store({ database: { embedded: { dataSource: 'sqlite:///data/other.db' } } }), 'take SQLite from'],
    [etcd(), etcd({ statefulSet: { enabled: false } }), 'take a deployed etcd from'],
    [
      etcd(),
      etcd({ statefulSet: { persistence: { volumeClaim: { enabled: false } } } }),
      'take a deployed etcd from',
    ],
  ] as const)('may not change from %j to %j', ([before, after, fault]) => {
    expect(abandonmentFault(storeOf(before), after)).toContain(fault);
  });

  test.for([
    [{}, store({ database: { embedded: { enabled: true } } })],
    [{}, claim({ enabled: 'auto', size: '9Gi' })],
    [claim({ enabled: false }), {}],
    [etcd(), etcd({ statefulSet: { highAvailability: { replicas: 3 } } })],
    [etcd(), embedded({ migrateFromDeployedEtcd: true })],
    [database('mysql://app:old@db/a'), database('mysql://app:n@w@db/a?tls=true')],
  ] as const)('may change from %j to %j', ([before, after]) => {
    expect(abandonmentFault(storeOf(before), after)).toBeUndefined();
  });

  test('has several replicas only if it is not SQLite', () => {
    const faults = (backingStore) => [
      ...storeFaults(store(backingStore, { highAvailability: { replicas: 2 } })),
    ];
    expect(faults({})).toEqual([expect.stringContaining('must be 1 with SQLite')]);
    expect(faults({ etcd: { deploy: { enabled: true } } })).toEqual([]);
  });

  test.for([
    [undefined, /namespace was deleted/],
    [{ namespaceUID: 'new', volumeUIDs: ['a'] }, /namespace was deleted/],
    [{ namespaceUID: 'old', volumeUIDs: ['c'] }, /volume was deleted/],
    [{ namespaceUID: 'old', serviceUID: 'new', volumeUIDs: ['a'] }, /Service was deleted/],
    [{ namespaceUID: 'old', serviceUID: 'old', volumeUIDs: ['b', 'c'] }, /^none$/],
  ] as const)('that is now %j has the loss %s', ([now, loss]) => {
    expect(
      lossSince({ namespaceUID: 'old', serviceUID: 'old', volumeUIDs: ['a', 'b'] }, now as any) ?? 'none',
    ).toMatch(loss);
  });
});

describe('an expiry', () => {
  const tenant = (expiresAfter: string, expiry?): any => ({
    metadata: { creationTimestamp: timestamp(0) },
    spec: { expiresAfter },
    status: { expiry },
  });
  const at = (now: number, it) => timetableOf(it, { dependents: NO_DEPENDENTS, graceMs: 72 * HOUR, now });
  const final = { stage: 'Final', expiresAt: timestamp(HOUR), deleteAt: timestamp(73 * HOUR) } as const;

  test.for(['6M', ' 6 M', '1.5M', '6M15d'])('of %j is ambiguous, and expires nothing', (text) => {
    expect([...timetableFaults(tenant(text).spec)]).toEqual([
      expect.stringMatching(/ambiguous; write \d+d for months, or [\d.]+m for/),
    ]);
    expect(at(999 * HOUR, tenant(text, final))).toMatchObject({ expiry: undefined });
  });

  test.for([
    ['1D', 24],
    ['1w', 168],
    ['1H30M', 1.5],
    ['6m', 0.1],
  ] as const)('of %s is %d hours', ([text, hours]) => {
    expect([ambiguityOf(text), parseDuration(text)]).toEqual([undefined, hours * HOUR]);
  });

  test('in the settings takes M for minutes only where months are out of range', () => {
    expect(parseSettings({ KUBECONFIG: '-', TENURE_HELM_TIMEOUT: '2M' }).helmTimeoutMs).toBe(120_000);
    expect(() => parseSettings({ KUBECONFIG: '-', SERVICES_RETENTION: '6M' })).toThrow(
      /for months, count days/,
    );
  });

  test('whose final warning is late gets the whole of it', () => {
    const inGrace = tenant('1h', { ...final, stage: 'Grace' });
    expect(at(49 * HOUR + 60_000, inGrace).expiry).toEqual(final);
    expect(at(72 * HOUR, inGrace).expiry).toEqual({ ...final, deleteAt: timestamp(96 * HOUR) });
  });

  test('that is found long overdue gets a fresh warning period, and then ends', () => {
    expect(at(73 * HOUR + 60_000, tenant('1h', final)).overdue).toBe(true);
    const late = at(80 * HOUR, tenant('1h', final));
    expect(late).toMatchObject({
      overdue: false,
      expiry: { stage: 'Final', deleteAt: timestamp(104 * HOUR) },
    });
    expect(noticesOf({ expiry: final }, late)).toMatchObject([{ reason: 'DeletionSoon' }]);
    expect(at(104 * HOUR, tenant('1h', late.expiry)).overdue).toBe(true);
  });
});

test.for(['1.32', 'v1.32.x', '1'])(
  'a stored kubernetesVersion %s never becomes an image tag',
  (kubernetesVersion) => {
    expect([...versionFaults({ owner: 'o', vcluster: { kubernetesVersion } })]).toEqual([
      expect.stringContaining('write it like 1.32.1'),
    ]);
  },
);

describe('a ledger that was lost between a reservation and its disposition', () => {
  const size = (cpu: string) => ({ cpu, memory: '1Gi', storage: '1Gi', storageClass: 'disk', instances: 1 });
  const planes = { dp: { generation: 1, open: true, inventory: { nodes: 1, cpu: 4000, memory: 2 ** 40 } } };
  const plane = {
    metadata: { name: 'dp' },
    spec: { storageBudgets: [{ storageClass: 'disk', budget: '1Ti' }] },
    status: { registration: { generation: 1 } },
  };
  const ask = (reservations, name: string, cpu: string, committed?: string): any =>
    reserve({ planes, reservations }, name, {
      ...{ ref: { name, uid: name }, plane, committed: committed && size(committed) },
      admitted: { instance: size(cpu), plan: { name: 'plan', maxSlots: 0 } },
    } as any);
  const disposition: any = {
    metadata: { name: 'first' },
    spec: { service: { name: 'first', uid: 'first' }, plan: 'plan', dataPlane: 'dp', capacity: size('3') },
  };
  const recovered = (second: string) =>
    charged({ planes, reservations: { second: ask({}, 'second', second) } }, [disposition]);

  test('refuses the first service, whose room the second has taken meanwhile', () => {
    expect(ask(recovered('3'), 'first', '3').placed.message).toContain('where 1 of 4 is free');
    expect(ask(recovered('3'), 'second', '3')).toMatchObject({ cpu: 3000 });
  });

  test('confirms it if there is room for both', () => {
    expect(ask(recovered('1'), 'first', '3')).toEqual(ask({}, 'first', '3'));
  });

  test('lets a service keep the size of its revision, and grow only into free room', () => {
    expect(ask(recovered('3'), 'first', '3', '3')).toMatchObject({ cpu: 3000 });
    expect(ask(recovered('3'), 'first', '3', '1').placed).toBeDefined();
  });
});
