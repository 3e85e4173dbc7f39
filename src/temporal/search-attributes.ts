import { isGrpcServiceError, type Client, type Connection, type ConnectionLike } from '@temporalio/client';
import proto from '@temporalio/proto';
import type { Logger } from 'pino';
import { SEARCH_ATTRIBUTE } from '../api/names.js';
import { rootCause, withDeadline } from './connection.js';

const NAMES = Object.values(SEARCH_ATTRIBUTE);
const ALREADY_EXISTS = 6;
const INVALID_ARGUMENT = 3;

export const isInvalidArgument = (error: unknown): boolean =>
  (isGrpcServiceError(error) && error.code.valueOf() === INVALID_ARGUMENT) ||
  (error instanceof Error && isInvalidArgument(error.cause));

/** Asks by using them, which needs no right beyond a worker's own. */
export async function areRegistered(client: Client): Promise<boolean> {
  try {
    await withDeadline(client, () =>
      client.workflow.count(NAMES.map((name) => `${name} = "-"`).join(' AND ')),
    );
    return true;
  } catch (error) {
    if (isInvalidArgument(error)) return false;
    throw error;
  }
}

/** Registers Tenure's search attributes where the worker may, and knows whether they can be used. */
export class SearchAttributes {
  #usable?: boolean;
  #checking?: Promise<boolean>;

  constructor(
    private readonly client: Client,
    private readonly log: Logger,
  ) {}

  async usable(): Promise<boolean> {
    return this.#usable ?? this.refresh();
  }

  refresh(): Promise<boolean> {
    return (this.#checking ??= this.#check().finally(() => (this.#checking = undefined)));
  }

  /** It fails only if Temporal is down as a whole: workflows run without its visibility store, and so must start. */
  async #check(): Promise<boolean> {
    const { namespace } = this.client.options;
    await withDeadline(this.client, () => this.client.workflowService.describeNamespace({ namespace }));
    try {
      if (await areRegistered(this.client)) return (this.#usable = true);
      this.#usable &&= false;
      await this.#register();
      return (this.#usable = await areRegistered(this.client));
    } catch (error) {
      const advice = `search attributes are off; to filter workflows by them, register ${NAMES.join(', ')} as Keyword`;
      if (this.#usable === undefined) this.log.warn({ cause: rootCause(error) }, advice);
      return (this.#usable ??= false);
    }
  }

  async #register(): Promise<void> {
    const { operatorService } = this.client.connection as ConnectionLike &
      Pick<Connection, 'operatorService'>;
    const keyword = proto.temporal.api.enums.v1.IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD;
    const searchAttributes = Object.fromEntries(NAMES.map((name) => [name, keyword]));
    const add = () =>
      withDeadline(this.client, () =>
        operatorService.addSearchAttributes({ namespace: this.client.options.namespace, searchAttributes }),
      ).catch((error: unknown) => {
        if (!isGrpcServiceError(error) || error.code.valueOf() !== ALREADY_EXISTS) throw error;
      });
    // Replicas that start together all set out to register them, and only one write of the namespace wins.
    await add().catch(add);
  }
}
