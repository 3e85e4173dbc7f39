import { expect, test } from 'vitest';
import { apps as appsPart } from '../../src/activities/tenant/parts/exposure.js';
import { desiredStateOf } from '../../src/domain/tenant/desired-state.js';
import { itemsOf } from '../../src/domain/tenant/inventory.js';
import {
  attachmentFault,
  canServe,
  listenerSetOpinion,
  listenersOpenToTenants,
} from '../../src/domain/tenant/listener-set.js';
import { copyRepairs } from '../../src/domain/tenant/route-copies.js';
import { platformWith } from '../support/platform.js';

const gateway = { namespace: 'edge', name: 'apps' };
const selector = (value) => ({ from: 'Selector', selector: value });
const expression = (key: string, operator: string, values?: string[]) =>
  selector({ matchExpressions: [{ key, operator, values }] });

test.for([
  [undefined, false],
  [{ from: 'None' }, false],
  [{ from: 'Same' }, true],
  [{ from: 'All' }, true],
  [selector(undefined), false],
  [selector({}), true],
  [selector({ matchLabels: { zone: 'edge' } }), true],
  [selector({ matchLabels: { zone: 'core' } }), false],
  [expression('zone', 'In', ['edge']), true],
  [expression('zone', 'In', ['core']), false],
  [expression('zone', 'NotIn', ['edge']), false],
  [expression('tier', 'NotIn', ['edge']), true],
  [expression('tier', 'Exists'), false],
  [expression('tier', 'DoesNotExist'), true],
  [expression('zone', 'DoesNotExist'), false],
] as const)(
  'a Gateway that allows %j takes ListenerSets from its namespace in zone edge: %s',
  ([namespaces, allowed]) => {
    const actual: any = { metadata: gateway, spec: { allowedListeners: { namespaces } } };
    expect(attachmentFault(actual, { zone: 'edge' }) === undefined).toBe(allowed);
  },
);

const not = (type: string, reason: string, more = {}) => ({ type, status: 'False', reason, ...more });
const invalid = not('Accepted', 'ListenersNotValid');

test.for([
  ['has not decided', [{ type: 'Accepted', status: 'Unknown', reason: 'Pending' }], [], {}],
  ['does not allow it', [not('Accepted', 'NotAllowed')], [], { rejected: 'NotAllowed' }],
  ['refused an earlier generation', [not('Accepted', 'Invalid', { observedGeneration: 1 })], [], {}],
  ['finds its listener invalid', [invalid], [], { rejected: 'ListenersNotValid' }],
  [
    'finds a conflict',
    [invalid],
    [{ type: 'Conflicted', status: 'True', reason: 'HostnameConflict' }],
    { rejected: 'HostnameConflict' },
  ],
  [
    'waits for its certificate',
    [invalid],
    [not('ResolvedRefs', 'InvalidCertificateRef')],
    { unresolved: 'InvalidCertificateRef' },
  ],
] as const)(
  "a ListenerSet's status is understood when the controller %s",
  ([, conditions, ofListener, opinion]) => {
    const status = { conditions, listeners: [{ name: 't-acme', conditions: ofListener }] };
    expect(listenerSetOpinion({ metadata: { name: 't-acme', generation: 2 }, status } as any)).toEqual(
      opinion,
    );
  },
);

test.for([
  [gateway, true],
  [{ ...gateway, kind: 'Gateway', sectionName: 't-acme', port: 443 }, true],
  [{ ...gateway, sectionName: 't-other' }, false],
  [{ ...gateway, sectionName: 'http' }, false],
  [{ ...gateway, port: 80 }, false],
  [{ ...gateway, name: 'api' }, false],
  [{ ...gateway, group: '', kind: 'Service' }, false],
  [{ name: 'apps' }, false],
] as const)('a route whose parent is %j gets a copy: %s', ([parent, copied]) => {
  const apps = { gateway, domain: 'x.test', clusterIssuer: 'ca', listenerSets: true };
  const plan = desiredStateOf({ metadata: { name: 'acme', uid: 'u' }, spec: {} } as any, {
    ...platformWith(),
    apps,
  });
  const route: any = { metadata: { name: 'shop' }, spec: { parentRefs: [parent] } };
  expect(copyRepairs(plan, [route]).map(({ planned }) => planned.name)).toEqual(
    copied ? ['shop.listener-set'] : [],
  );
});

const accepted = { type: 'Accepted', status: 'True', reason: 'Accepted' };
const conflict = (reason: string) => ({ type: 'Conflicted', status: 'True', reason });

test.for([
  ['ignores the kind', [{ type: 'Accepted', status: 'Unknown', reason: 'Pending' }], [], false],
  ['accepts it', [accepted], [], true],
  ['accepted an earlier generation', [{ ...accepted, observedGeneration: 1 }], [], false],
  ['does not allow it', [not('Accepted', 'NotAllowed')], [conflict('HostnameConflict')], false],
  ['prefers the old listener', [invalid], [conflict('HostnameConflict')], true],
  ['finds another conflict', [accepted], [conflict('ProtocolConflict')], false],
] as const)(
  'whether a ListenerSet can replace the listener when the controller %s',
  ([, conditions, ofListener, can]) => {
    const status = { conditions, listeners: [{ name: 't-acme', conditions: ofListener }] };
    expect(canServe({ metadata: { name: 't-acme', generation: 2 }, status } as any)).toBe(can);
  },
);

test("a listener is open to tenants if it admits their routes and is not one tenant's own", () => {
  const label = { 'kubespaces.io/tenant': 'acme' };
  const listeners = Object.entries({
    same: undefined,
    all: { from: 'All' },
    't-acme': selector({ matchLabels: label }),
    tenants: expression('kubespaces.io/tenant', 'Exists'),
    others: selector({ matchLabels: { team: 'edge' } }),
  }).map(([name, namespaces]) => ({ name, protocol: 'HTTPS', allowedRoutes: { namespaces } }));
  const namespaces: any = [{ metadata: { labels: label } }];
  expect(listenersOpenToTenants({ spec: { listeners } } as any, namespaces)).toEqual(['all', 'tenants']);
});

test.for([true, false])(
  'a step with listenerSets %s creates nothing while the status lists only what the other setting needs',
  async (listenerSets) => {
    const tenant: any = { metadata: { name: 'acme', uid: 'u' }, spec: {} };
    const planWith = (setting: boolean) =>
      desiredStateOf(tenant, {
        ...platformWith(),
        apps: { gateway, domain: 'x.test', clusterIssuer: 'ca', listenerSets: setting },
      });
    tenant.status = { inventory: itemsOf(planWith(!listenerSets)).map(({ entry }) => entry) };
    // It has no client, so any request would throw.
    const context: any = { tenant, plan: planWith(listenerSets) };
    expect(await appsPart.reconcile(context)).toEqual({ state: 'Superseded' });
  },
);
