import { once } from 'node:events';
import { connect, createSecureServer, type Http2Session } from 'node:http2';
import { freePort } from '../../src/sandbox/ports.js';
import type { Issued } from './certificates.js';

export interface Demands {
  clientCa: Issued;
  apiKeys: string[];
}

const ignore = () => undefined;
const UNAUTHENTICATED = { ':status': 200, 'content-type': 'application/grpc', 'grpc-status': '16' };

/** Demands mutual TLS and an API key, which the development server cannot, and passes each call on to that server. */
export async function startTemporalGate(temporalAddress: string, { cert, key }: Issued, initial: Demands) {
  let demands = initial;
  const sessions = new Set<Http2Session>();
  const upstream = connect(`http://${temporalAddress}`).on('error', ignore);
  const server = createSecureServer({ cert, key, ca: demands.clientCa.cert, requestCert: true });
  server.on('session', (session) => sessions.add(session.on('close', () => sessions.delete(session))));
  server.on('stream', (stream, headers) => {
    stream.on('error', ignore);
    if (!demands.apiKeys.some((it) => headers.authorization === `Bearer ${it}`)) {
      return stream.respond(UNAUTHENTICATED, { endStream: true });
    }
    const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', ignore);
    let trailers = {};
    call.on('trailers', (received) => (trailers = received));
    call.on('response', (answer) => {
      if (stream.closed || stream.destroyed) return;
      if ('grpc-status' in answer) return stream.respond(answer, { endStream: true });
      stream.respond(answer, { waitForTrailers: true });
      call.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
    });
    stream.on('close', () => call.destroy()).pipe(call);
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const hangUp = () => sessions.forEach((session) => session.destroy());
  return {
    address: `127.0.0.1:${port}`,
    /** Connections that were made under the earlier demands are cut. */
    demand(next: Demands) {
      demands = next;
      server.setSecureContext({ cert, key, ca: next.clientCa.cert });
      hangUp();
    },
    close() {
      server.close();
      hangUp();
      upstream.destroy();
    },
  };
}
