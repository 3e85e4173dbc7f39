import { join } from 'node:path';
import { Kube } from '../../../src/kube/client.js';
import { fromKubeconfig } from '../../../src/kube/own-credentials.js';
import { World } from '../../support/world.js';

/** What `run.ts` tells the tests. */
export interface Target {
  /** Holds `kubeconfig`, with the one context, and `bin`. */
  folder: string;
  /** Of the name of everything that this run creates. */
  prefix: string;
  /** This run installed the chart, so tests may change it. */
  ownsInstallation: boolean;
  image: string;
  s3Image?: string;
  drill?: boolean;
  apiGateway?: string;
  appsGateway?: string;
  appsCa?: string;
}

export function worldOf({ folder }: Target): World {
  const kubeconfig = join(folder, 'kubeconfig');
  const coordinates: any = { folder, kubeconfig, bin: join(folder, 'bin') };
  return new World(coordinates, new Kube(fromKubeconfig(kubeconfig)));
}
