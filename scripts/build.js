// Bundles the command into dist/. Each command is a chunk of its own, so it loads only what it uses.
// A chunk is a CommonJS module inside a function, for bin/load.js.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build, transform } from 'esbuild';
import { precompile } from './precompile.js';

const root = join(import.meta.dirname, '..');
const dist = join(root, 'dist');
const target = { platform: 'node', target: 'node20', logLevel: 'warning' };

/** Parts of libraries that load with the rest, and are never used. */
const UNUSED = [
  /zod.v4.locales.index\.js$/,
  /node_modules.source-map.source-map\.js$/,
  /ssh2.lib.(http-agents|server|keygen)\.js$/,
];

const substitutes = {
  name: 'substitutes',
  setup(bundler) {
    for (const filter of UNUSED) bundler.onLoad({ filter }, () => ({ contents: 'export {}' }));
    // commander wants it for subcommands that are programs of their own, and --help would wait for it.
    bundler.onLoad({ filter: /commander.lib.command\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace("require('node:child_process')", 'undefined'),
    }));
    bundler.onLoad({ filter: /src.engine.precompiled\.ts$/ }, () => ({ contents: precompile(root) }));
  },
};

// esbuild splits only ES modules, so they are converted afterwards.
const { outputFiles } = await build({
  ...target,
  absWorkingDir: root,
  entryPoints: ['src/cli/main.ts'],
  outdir: dist,
  write: false,
  bundle: true,
  splitting: true,
  format: 'esm',
  // The last two are ssh2's optional native code, which it does without.
  external: ['enquirer', '@kubernetes/client-node', 'cpu-features', '*.node'],
  define: { 'import.meta.dirname': '__dirname' },
  // zod would generate code for each schema, which costs more than a single use of it saves.
  banner: { js: 'globalThis.__zod_globalConfig ??= { jitless: true };' },
  plugins: [substitutes],
});

async function asFunction(text) {
  const { code } = await transform(text, {
    ...target,
    format: 'cjs',
    supported: { 'dynamic-import': false },
    legalComments: 'eof',
    logLevel: 'error',
  });
  return `(function (module, require, __dirname) {'use strict';\n${code}\n})`;
}

const files = new Map(
  await Promise.all(outputFiles.map(async ({ path, text }) => [basename(path), await asFunction(text)])),
);

// The command may be running from dist/, so each file is replaced in one step: main.js after its chunks,
// and stale chunks go last.
mkdirSync(dist, { recursive: true });
for (const [name, contents] of [...files].sort(([a], [b]) => (a === 'main.js') - (b === 'main.js'))) {
  writeFileSync(join(dist, `${name}.${process.pid}`), contents);
  renameSync(join(dist, `${name}.${process.pid}`), join(dist, name));
}
for (const name of readdirSync(dist))
  if (name.endsWith('.js') && !files.has(name)) rmSync(join(dist, name), { force: true });
