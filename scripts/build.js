// Bundles the command and all its libraries into dist/main.js, so the package has no dependencies to install.
// A module in it runs only when a command first imports it.
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { licences } from './licences.js';
import { manual } from './manual.js';
import { precompile } from './precompile.js';

const root = join(import.meta.dirname, '..');
const dist = join(root, 'dist');

// Parsing the roles and compiling their templates at each start is measurably slow: see docs/performance.md.
const precompiledRoles = {
  name: 'precompiled-roles',
  setup: (bundler) => bundler.onLoad({ filter: /precompiled\.ts$/ }, () => ({ contents: precompile(root) })),
};

const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: ['src/cli/main.ts'],
  write: false,
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
  metafile: true,
  minifyWhitespace: true,
  // LICENCES.txt has them.
  legalComments: 'none',
  // These are optional native code for ssh2 and ws, which work without it.
  external: ['cpu-features', '*.node', 'bufferutil', 'utf-8-validate'],
  plugins: [precompiledRoles],
  // bin/ocpgw-provision.js runs the bundle as one function.
  format: 'cjs',
  banner: { js: '(function (require, __filename, __dirname) {' },
  footer: { js: '})' },
  define: { 'import.meta.url': '__filename' },
  supported: { 'dynamic-import': false },
});

// ASCII loads several times faster than UTF-8. esbuild escapes all else, except in a regular expression.
const [stray] = /\P{ASCII}.{0,40}/u.exec(outputFiles[0].text) ?? [];
if (stray) throw new Error(`write the first character as \\uXXXX in: ${stray}`);

const files = {
  'main.js': outputFiles[0].contents,
  'LICENCES.txt': licences(root, Object.keys(metafile.inputs)),
  'ocpgw-provision.1': await manual(root),
};
mkdirSync(dist, { recursive: true });
for (const name of readdirSync(dist))
  if (name.endsWith('.js') && !(name in files)) rmSync(join(dist, name), { force: true });
// The command may be starting from dist/, so each file is replaced in one step.
for (const [name, contents] of Object.entries(files)) {
  writeFileSync(join(dist, `${name}.${process.pid}`), contents);
  renameSync(join(dist, `${name}.${process.pid}`), join(dist, name));
}
