import { readdirSync } from 'node:fs';
import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** A folder imports only from those after it. docs/architecture.md says what each is for. */
const LAYERS = ['cli', 'operations', 'features', 'inventory', 'engine', 'ssh', 'openbsd', 'lib'];
const ENGINE = ['run', 'plan', 'language', 'modules'];

const folders = (path) =>
  readdirSync(new URL(path, import.meta.url), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name);
const before = (order, name) => order.slice(0, order.indexOf(name));
const FEATURES = folders('src/features');

/** Forbids the files of `pattern` to import from these folders. A later entry replaces an earlier one. */
function mayNotImport(pattern, forbidden, ...more) {
  const regexes = [`^\\.\\.?/(\\.\\./)*(features/|engine/)?(${forbidden.join('|')})/`, ...more];
  const patterns = regexes.map((regex) => ({ regex, message: 'See "Layers" in docs/architecture.md.' }));
  return { files: [pattern], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

const layers = [
  ...LAYERS.slice(1).map((name) => mayNotImport(`src/${name}/**`, before(LAYERS, name))),
  mayNotImport('src/inventory/**', [...before(LAYERS, 'inventory'), 'engine', 'ssh']),
  ...ENGINE.map((name) =>
    mayNotImport(`src/engine/${name}/**`, [...before(LAYERS, 'engine'), ...before(ENGINE, name)]),
  ),
  // Features meet only through the answers of feature.ts.
  mayNotImport('src/features/!(index).ts', [...before(LAYERS, 'features'), ...FEATURES], '^\\./index'),
  ...FEATURES.map((name) =>
    mayNotImport(
      `src/features/${name}/**`,
      [...before(LAYERS, 'features'), ...FEATURES.filter((other) => other !== name)],
      '^(\\.\\./)+index',
    ),
  ),
];

export default typescript.config(
  { ignores: ['dist'] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  { files: ['bin/*.js'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  layers,
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
);
