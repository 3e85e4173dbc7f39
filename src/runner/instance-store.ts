import { ConfigMaps, metadataOf, Namespaces } from '../api/kinds.js';
import type { KubeObject } from '../api/objects.js';
import { LABEL, MANAGER } from '../api/names.js';
import { SERVICES_LABEL } from '../api/services/names.js';
import { sameJson } from '../domain/json.js';
import { plain } from '../domain/text.js';
import type { FamilyAdapter, Home, Place } from '../families/adapter.js';
import { adapterFor } from '../families/index.js';
import type { Kube } from '../kube/client.js';
import { instanceRecords, type InstanceState } from '../protocol/instance.js';
import { refused, verify, type Audience, type Instruction, type Refused } from '../protocol/instructions.js';
import type { RecordKind } from '../protocol/records.js';
import { MAX_FAULT_LENGTH } from '../protocol/report.js';

export const brief = (text: string): string => plain(text, MAX_FAULT_LENGTH);

type OrderName = 'revision' | 'end' | 'archive' | 'backup' | 'restore' | 'rotation';

/** The records of one instance. Reads are never cached. */
export class InstanceStore {
  readonly records: ReturnType<typeof instanceRecords>;
  #state: InstanceState = {};

  constructor(
    readonly kube: Kube,
    readonly id: string,
  ) {
    this.records = instanceRecords(id);
  }

  get state(): InstanceState {
    return this.#state;
  }

  /** Once a revision has been applied. */
  get engine(): { adapter: FamilyAdapter; home: Home } | undefined {
    const { claim, revision } = this.#state;
    const adapter = claim && revision ? adapterFor(claim.family) : undefined;
    return claim && adapter && { adapter, home: this.homeAt(claim) };
  }

  homeAt({ namespace, name }: Place): Home {
    const labels = {
      [LABEL.managedBy]: MANAGER,
      [SERVICES_LABEL.instance]: this.id,
      [SERVICES_LABEL.service]: name,
    };
    return { namespace, name, labels };
  }

  async open(): Promise<void> {
    this.#state = (await this.read(this.records.state)) ?? {};
  }

  async read<T>(record: RecordKind<T>): Promise<T | undefined> {
    return record.read(await this.kube.get(ConfigMaps, record.ref));
  }

  /** The token of an order; empty if that is corrupt, and `undefined` if there is none. */
  async order(which: OrderName): Promise<string | undefined> {
    const record = this.records[which];
    const stored = await this.kube.get(ConfigMaps, record.ref);
    return stored && (record.read(stored)?.token ?? '');
  }

  async instruction(which: OrderName, trust: Audience): Promise<Instruction | Refused> {
    const token = await this.order(which);
    return token === undefined ? refused('Missing', `there is no ${which}`) : verify(token, trust, this.id);
  }

  async write<T>(record: RecordKind<T>, content: T): Promise<void> {
    if (!sameJson(await this.read(record), content)) {
      await this.kube.put(ConfigMaps, { metadata: record.ref, data: record.write(content) });
    }
  }

  async note(changes: Partial<InstanceState>): Promise<void> {
    const state = { ...this.#state, ...changes };
    if (sameJson(state, this.#state)) return;
    if (!sameJson({ ...state, challenge: '' }, { ...this.#state, challenge: '' })) {
      state.changes = (state.changes ?? 0) + 1;
    }
    await this.write(this.records.state, state);
    this.#state = state;
  }

  async noteBackups(changes: InstanceState['backups']): Promise<void> {
    const before = this.#state.backups ?? {};
    if (!sameJson({ ...before, ...changes }, before)) await this.note({ backups: { ...before, ...changes } });
  }

  refuse({ reason, message }: Refused): Promise<void> {
    return this.note({ refusal: { reason, message: brief(message) } });
  }

  namespace(name: string): Promise<KubeObject | undefined> {
    return this.kube.get(metadataOf(Namespaces), { name });
  }

  /** Whether the runner created the namespace for this instance. */
  owns({ metadata }: KubeObject): boolean {
    return (
      metadata.labels?.[SERVICES_LABEL.instance] === this.id &&
      (this.#state.claim?.namespaceUID ?? metadata.uid) === metadata.uid
    );
  }
}
