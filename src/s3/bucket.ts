/** The few S3 requests that Tenure makes, in path style. */
import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as tlsRequest } from 'node:https';
import { rootCertificates } from 'node:tls';
import aws4 from 'aws4';
import { Refusal } from '../domain/refusal.js';
import type { StoreKey, StorePlace } from '../domain/snapshot/store.js';
import { messageOf } from '../domain/text.js';

const SILENCE_MS = 10_000;
const MAX_TEXT_BYTES = 2 ** 20;

/** It carries only S3's error code, since the rest of an answer may repeat the access key. */
export class StoreError extends Refusal {
  override name = 'StoreError';

  constructor(
    message: string,
    /** The HTTP status, or 0 when no answer came. */
    readonly status = 0,
    readonly code?: string,
  ) {
    super(message);
  }

  get transient(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }

  /** To a key that may not list the bucket, AWS denies access to an object that does not exist. */
  get mayBeAbsent(): boolean {
    return this.code === 'NoSuchKey' || this.code === 'AccessDenied';
  }
}

async function textOf(response: IncomingMessage): Promise<string> {
  let text = '';
  for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
    text += chunk;
    if (text.length > MAX_TEXT_BYTES) throw new StoreError("the store's answer is larger than 1 MiB", 413);
  }
  return text;
}

export class Bucket {
  constructor(
    readonly place: StorePlace,
    readonly key: StoreKey,
    private readonly signal?: AbortSignal,
  ) {}

  /** Gives `read` the object's bytes. A connection that breaks meanwhile is a `StoreError`. */
  read<T>(key: string, read: (body: IncomingMessage) => Promise<T>): Promise<T> {
    return this.#call('GET', `/${key}`, undefined, read);
  }

  text(key: string): Promise<string> {
    return this.read(key, textOf);
  }

  async put(key: string, body: string | Buffer): Promise<void> {
    await this.#call('PUT', `/${key}`, body, textOf);
  }

  /** It is not an error if the object is already gone. */
  async delete(key: string): Promise<void> {
    await this.#call('DELETE', `/${key}`, undefined, textOf).catch((error: unknown) => {
      if (!(error instanceof StoreError && error.code === 'NoSuchKey')) throw error;
    });
  }

  mayList(prefix: string): Promise<boolean> {
    const query = `?list-type=2&max-keys=1&prefix=${encodeURIComponent(prefix)}`;
    return this.#call('GET', query, undefined, textOf).then(
      () => true,
      (error: unknown) => {
        if (error instanceof StoreError && error.status === 403) return false;
        throw error;
      },
    );
  }

  async #call<T>(
    method: string,
    path: string,
    body: string | Buffer | undefined,
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    const { endpoint, region, bucket } = this.place;
    const { ca, ...credentials } = this.key;
    const url = new URL(`${endpoint}/${bucket}${path}`);
    const { headers } = aws4.sign(
      { service: 's3', region, method, host: url.host, path: url.pathname + url.search, body },
      credentials,
    );
    const options = { method, headers, signal: this.signal, ca: ca && [...rootCertificates, ca] };
    const sent = (url.protocol === 'http:' ? plainRequest : tlsRequest)(url, {
      ...options,
      timeout: SILENCE_MS,
    });
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        sent.on('timeout', () => sent.destroy(new Error(`no answer within ${SILENCE_MS / 1000} s`)));
        sent.on('response', resolve).on('error', reject).end(body);
      });
      const { statusCode: status = 0 } = response;
      if (status < 300) return await read(response);
      const code = /<Code>(\w{1,64})</.exec(await textOf(response))?.[1];
      throw new StoreError(`the store at ${endpoint} answers ${code ?? `HTTP ${status}`}`, status, code);
    } catch (error) {
      sent.destroy();
      this.signal?.throwIfAborted();
      if (error instanceof Refusal) throw error;
      const cause = messageOf(error) || (error as NodeJS.ErrnoException).code;
      throw new StoreError(`the store at ${endpoint} cannot be reached: ${cause ?? 'no cause given'}`);
    }
  }
}
