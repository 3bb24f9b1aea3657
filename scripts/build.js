// Bundles the command and all its libraries into dist/, so the package has no dependencies to install.
// A module runs only when a command first imports it.
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { launchable } from './launchable.js';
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

// Few commands use these libraries, which with their own would be half of what every command has to read.
// The launcher's `require` loads them, from bin/.
const APART = {
  '@kubernetes/client-node': { file: 'kubernetes.cjs', names: 'KubeConfig' },
  selfsigned: { file: 'selfsigned.cjs', names: 'generate' },
};

const librariesApart = {
  name: 'libraries-apart',
  setup: (bundler) =>
    bundler.onResolve(
      { filter: /^[^.]/ },
      ({ path }) => APART[path] && { path: `../dist/${APART[path].file}`, external: true },
    ),
};

const common = {
  absWorkingDir: root,
  write: false,
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  logLevel: 'warning',
  metafile: true,
  minifyWhitespace: true,
  // LICENCES.txt has them.
  legalComments: 'none',
  // These are optional native code for ssh2 and ws, which work without it.
  external: ['cpu-features', '*.node', 'bufferutil', 'utf-8-validate'],
};

const libraries = await Promise.all(
  Object.entries(APART).map(async ([name, { file, names }]) => ({
    file,
    ...(await build({
      ...common,
      stdin: { contents: `export { ${names} } from '${name}';`, resolveDir: root },
    })),
  })),
);

const main = await build({
  ...common,
  entryPoints: ['src/cli/main.ts'],
  ...launchable(precompiledRoles, librariesApart),
  define: { 'import.meta.dirname': '__dirname' },
  supported: { 'dynamic-import': false },
});

// ASCII loads several times faster than UTF-8. esbuild escapes all else, except in a regular expression.
const [stray] = /\P{ASCII}.{0,40}/u.exec(main.outputFiles[0].text) ?? [];
if (stray) throw new Error(`write the first character as \\uXXXX in: ${stray}`);

const bundles = [...libraries, { file: 'main.js', ...main }];
const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const files = {
  ...Object.fromEntries(bundles.map(({ file, outputFiles }) => [file, outputFiles[0].contents])),
  'LICENCES.txt': licences(root, inputs),
  'ocpgw-provision.1': await manual(root),
};
mkdirSync(dist, { recursive: true });
for (const name of readdirSync(dist))
  if (/\.c?js$/.test(name) && !(name in files)) rmSync(join(dist, name), { force: true });
// The command may be starting from dist/, so each file is replaced in one step.
for (const [name, contents] of Object.entries(files)) {
  writeFileSync(join(dist, `${name}.${process.pid}`), contents);
  renameSync(join(dist, `${name}.${process.pid}`), join(dist, name));
}
