// Bundles the command and all its libraries into dist/, so the package has no dependencies to install.
// Each command is a chunk of its own, and loads only what it uses.
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { licences } from './licences.js';
import { manual } from './manual.js';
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

const { outputFiles, metafile } = await build({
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
  metafile: true,
  // These are optional native code for ssh2 and ws, which work without it.
  external: ['cpu-features', '*.node', 'bufferutil', 'utf-8-validate'],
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
writeFileSync(join(dist, 'LICENCES.txt'), licences(root, Object.keys(metafile.inputs)));
writeFileSync(join(dist, 'ocpgw-provision.1'), await manual(root));
const current = outputFiles.map(({ path }) => basename(path));
for (const name of readdirSync(dist))
  if (name.endsWith('.js') && !current.includes(name)) rmSync(join(dist, name), { force: true });
