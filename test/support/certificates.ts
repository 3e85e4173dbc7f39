import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

export interface Issued {
  certPath: string;
  keyPath: string;
  cert: string;
  key: string;
}

/** A certificate for the DNS name. Without an issuer it is a CA's own. */
export async function issue(folder: string, name: string, issuer?: Issued): Promise<Issued> {
  const [certPath, keyPath] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
  await execa('openssl', [
    ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' '),
    ...[
      '-subj',
      `/CN=${name}`,
      '-out',
      certPath,
      '-keyout',
      keyPath,
      '-addext',
      `subjectAltName=DNS:${name}`,
    ],
    ...(issuer
      ? ['-CA', issuer.certPath, '-CAkey', issuer.keyPath, '-addext', 'basicConstraints=critical,CA:FALSE']
      : []),
  ]);
  return { certPath, keyPath, cert: await readFile(certPath, 'utf8'), key: await readFile(keyPath, 'utf8') };
}
