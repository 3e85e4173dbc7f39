import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/**
 * The folders of `src`, each with those that it may import. `types` may be imported as types only.
 * @type {Record<string, { values: string[], types?: string[] }>}
 */
const LAYERS = {
  api: { values: [] },
  protocol: { values: ['api'] },
  domain: { values: ['api'], types: ['protocol'] },
  process: { values: ['domain'] },
  kube: { values: ['api', 'domain'] },
  helm: { values: ['api', 'domain', 'kube', 'process'] },
  s3: { values: ['domain'] },
  families: { values: ['api', 'domain', 'kube'], types: ['protocol'] },
  workflows: { values: ['api', 'domain'], types: ['activities'] },
  activities: { values: ['api', 'protocol', 'domain', 'kube', 'families', 'helm', 's3'] },
  temporal: { values: ['api', 'domain', 'activities'], types: ['workflows'] },
  watches: { values: ['api', 'domain', 'kube', 'helm', 'temporal'] },
  runtime: { values: ['api', 'domain', 'kube', 'helm', 'activities', 'temporal', 'watches'] },
  runner: { values: ['api', 'protocol', 'domain', 'kube', 'families'] },
  sandbox: { values: ['api', 'domain', 'kube', 'families', 'helm', 's3', 'process'] },
  cli: {
    values: [
      'api',
      's3',
      'domain',
      'kube',
      'helm',
      'process',
      'activities',
      'temporal',
      'runtime',
      'runner',
      'sandbox',
    ],
  },
};

/** Packages that only some folders may import. */
const PACKAGES = [
  { regex: '^@kubernetes/', only: ['kube'] },
  { regex: '^@temporalio/', only: ['workflows', 'activities', 'temporal'] },
  { regex: '^node:child_process$', only: ['process'] },
  {
    regex: '^node:',
    only: [...Object.keys(LAYERS), 'the worker'].filter(
      (it) => !['api', 'protocol', 'domain', 'workflows'].includes(it),
    ),
  },
];

/**
 * @param {string} name
 * @param {{ values: string[], types?: string[] }} allowed
 * @returns {import('eslint').Linter.RulesRecord}
 */
function importRules(name, { values, types = [] }) {
  const folders = Object.keys(LAYERS)
    .filter((other) => other !== name && !values.includes(other))
    .map((other) => ({
      regex: `^(\\.\\.?/)+${other}/`,
      allowTypeImports: types.includes(other),
      message: `${name} may not import ${other}; see docs/architecture.md.`,
    }));
  const packages = PACKAGES.filter(({ only }) => !only.includes(name)).map(({ regex, only }) => ({
    regex,
    message: `Only ${only.join(', ')} may import this.`,
  }));
  return { 'no-restricted-imports': ['error', { patterns: [...folders, ...packages] }] };
}

export default defineConfig(
  { ignores: ['dist', '.sandbox*'] },
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  typescript.configs.stylisticTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      'no-undef': 'off',
      eqeqeq: 'error',
      curly: ['error', 'multi-line'],
      complexity: ['error', { max: 18, variant: 'modified' }],
      'max-depth': ['error', 3],
      'max-params': ['error', 4],
      'max-lines': ['error', 300],
      '@typescript-eslint/switch-exhaustiveness-check': 'error',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  Object.entries(LAYERS).map(([name, allowed]) => ({
    files: [`src/${name}/**`],
    rules: importRules(name, allowed),
  })),
  {
    files: ['src/worker.ts'],
    rules: importRules('the worker', { values: ['domain', 'process', 'runtime'] }),
  },
  {
    files: ['src/domain/**'],
    rules: {
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: 'The rules have no clock; take `now` as a parameter.' },
        { object: 'Math', property: 'random' },
      ],
    },
  },
  {
    files: ['src/{api,domain,workflows}/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        ...[
          'VariableDeclaration[kind="let"]',
          'VariableDeclaration > * > NewExpression[callee.name=/Map|Set|Cache/]',
        ].map((state) => ({
          selector: `:matches(Program, ExportNamedDeclaration) > ${state}`,
          message: 'All workflows share this module, so it may hold no state.',
        })),
      ],
    },
  },
  {
    files: ['test/shared/**'],
    rules: {
      'no-restricted-properties': [
        'error',
        { object: 'expect', property: 'poll', message: 'These tests run at the same time; use `until`.' },
      ],
    },
  },
  {
    // Tests carry no annotations, so what they handle is often `any`.
    files: ['test/**'],
    rules: Object.fromEntries(
      [
        ...['no-explicit-any', 'no-unsafe-argument', 'no-unsafe-assignment', 'no-unsafe-call'],
        ...['no-unsafe-member-access', 'no-unsafe-return', 'restrict-template-expressions'],
        ...['restrict-plus-operands', 'no-confusing-void-expression'],
      ].map((rule) => [`@typescript-eslint/${rule}`, 'off']),
    ),
  },
);
