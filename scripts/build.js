/** Writes `dist`. It checks no types: `npm run typecheck` does. */
import { chmod, readdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';

const files = await readdir('src', { recursive: true });
await rm('dist', { recursive: true, force: true });
await build({
  entryPoints: files.filter((path) => path.endsWith('.ts')).map((path) => join('src', path)),
  outdir: 'dist',
  format: 'esm',
  target: 'node20.19',
});
// The Kubernetes library loads some 800 files, which takes a second. As one file, its kubeconfig reader takes a tenth.
await build({
  entryPoints: [join('src', 'kube', 'own-credentials.ts')],
  outdir: join('dist', 'kube'),
  ...{ bundle: true, platform: 'node', format: 'esm', target: 'node20.19', allowOverwrite: true },
  banner: {
    js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);",
  },
  plugins: [
    {
      name: 'own-modules-stay-apart',
      setup(bundler) {
        bundler.onResolve({ filter: /^\./ }, ({ path, importer }) =>
          importer.endsWith('own-credentials.ts') ? { path, external: true } : undefined,
        );
      },
    },
  ],
});
await chmod(join('dist', 'cli.js'), 0o755);

// Written last, since its time is the time of the build.
const workflowsPath = resolve('dist', 'workflows', 'index.js');
const payloadConverterPath = resolve('dist', 'workflows', 'payload-converter.js');
const { code } = await bundleWorkflowCode({
  workflowsPath,
  payloadConverterPath,
  // All workflows then share one copy of the code, where each would load its own. ESLint keeps state out of it.
  preloadModules: [workflowsPath, payloadConverterPath],
  // Stack traces need only the positions, and the worker would keep several copies of the sources in memory.
  webpackConfigHook: (config) => ({ ...config, devtool: 'inline-nosources-source-map' }),
  logger: new DefaultLogger('WARN'),
});
await writeFile(join('dist', 'workflow-bundle.js'), code);
