// Bundles the command into dist/. Each command is a chunk of its own, so it loads only what it uses.
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { precompile } from './precompile.js';

const root = join(import.meta.dirname, '..');
const dist = join(root, 'dist');

// The CommonJS libraries in the bundle expect these two.
const COMMON_JS = `import { createRequire as makeRequire } from 'node:module';
const require = makeRequire(import.meta.url), __dirname = import.meta.dirname;`;

// Parsing the roles and compiling their templates at each start is measurably slow: see docs/performance.md.
const precompiledRoles = {
  name: 'precompiled-roles',
  setup: (bundler) => bundler.onLoad({ filter: /precompiled\.ts$/ }, () => ({ contents: precompile(root) })),
};

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: ['src/cli/main.ts'],
  outdir: dist,
  write: false,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
  // The last two are ssh2's optional native code, which it does without.
  external: ['enquirer', '@kubernetes/client-node', 'cpu-features', '*.node'],
  banner: { js: COMMON_JS },
  plugins: [precompiledRoles],
});

// The command may be running from dist/, so each file is replaced in one step: main.js after its chunks,
// and stale chunks go last.
const isMain = ({ path }) => basename(path) === 'main.js';
mkdirSync(dist, { recursive: true });
for (const { path, contents } of outputFiles.toSorted((a, b) => isMain(a) - isMain(b))) {
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}
const current = outputFiles.map(({ path }) => basename(path));
for (const name of readdirSync(dist))
  if (name.endsWith('.js') && !current.includes(name)) rmSync(join(dist, name), { force: true });
