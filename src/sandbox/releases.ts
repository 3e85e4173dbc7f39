/** The sandbox's programs, in versions that have been run together, and where their makers publish them. */
import { Refusal } from '../domain/refusal.js';

export interface Release {
  url: string;
  /** Holds the file's SHA-256, alone or in the format of `sha256sum`. */
  checksums: string;
  /** The program's path in the file, if that is a tar archive. */
  member?: string;
}

interface Source {
  version: string;
  conda: string;
  release: (version: string, arch: string) => Release;
}

const kubernetes = (program: string, conda: string): Source => ({
  version: '1.34.3',
  conda,
  release(version, arch) {
    const url = `https://dl.k8s.io/release/v${version}/bin/linux/${arch}/${program}`;
    return { url, checksums: `${url}.sha256` };
  },
});

export const SOURCES = {
  etcd: {
    version: '3.4.16',
    conda: 'etcd',
    release(version, arch) {
      const page = `https://github.com/etcd-io/etcd/releases/download/v${version}`;
      const name = `etcd-v${version}-linux-${arch}`;
      return { url: `${page}/${name}.tar.gz`, checksums: `${page}/SHA256SUMS`, member: `${name}/etcd` };
    },
  },
  'kube-apiserver': kubernetes('kube-apiserver', 'kubernetes-server'),
  'kube-controller-manager': kubernetes('kube-controller-manager', 'kubernetes-server'),
  kubectl: kubernetes('kubectl', 'kubernetes-client'),
  helm: {
    version: '4.2.0',
    conda: 'kubernetes-helm',
    release(version, arch) {
      const url = `https://get.helm.sh/helm-v${version}-linux-${arch}.tar.gz`;
      return { url, checksums: `${url}.sha256sum`, member: `linux-${arch}/helm` };
    },
  },
  temporal: {
    version: '1.7.0',
    conda: 'temporalio-cli',
    release(version, arch) {
      const page = `https://github.com/temporalio/cli/releases/download/v${version}`;
      const url = `${page}/temporal_cli_${version}_linux_${arch}.tar.gz`;
      return { url, checksums: `${page}/checksums.txt`, member: 'temporal' };
    },
  },
} satisfies Record<string, Source>;

export type Program = keyof typeof SOURCES;

const ARCHITECTURES: Partial<Record<string, string>> = { x64: 'amd64', arm64: 'arm64' };

/** Kubernetes publishes its servers for Linux alone. */
export const hasReleases = (): boolean => process.platform === 'linux' && process.arch in ARCHITECTURES;

/** A mirror has each file at `<mirror>/<host>/<path>`. */
function mirrored(url: string): string {
  const mirror = process.env.TENURE_DOWNLOAD_MIRROR?.trim().replace(/\/+$/, '');
  if (!mirror) return url;
  if (!/^https?:\/\/[^@]+$/.test(mirror) || !URL.canParse(mirror)) {
    throw new Refusal('TENURE_DOWNLOAD_MIRROR must be an https:// or http:// address, with no login in it');
  }
  return url.replace('https:/', () => mirror);
}

export function releaseOf(program: Program): Release {
  const { version, release }: Source = SOURCES[program];
  const { url, checksums, member } = release(version, ARCHITECTURES[process.arch] ?? process.arch);
  return { url: mirrored(url), checksums: mirrored(checksums), member };
}
