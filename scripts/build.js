// Bundles the command into dist/. Each command is a chunk of its own, so it loads only what it uses.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

const root = join(import.meta.dirname, '..');
const dist = join(root, 'dist');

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
  // The last two are ssh2's optional native code, which it does without.
  external: ['enquirer', '@kubernetes/client-node', 'cpu-features', '*.node'],
  // Bundled CommonJS packages still use require() and __dirname.
  banner: { js: "import { createRequire as $r } from 'node:module'; const require = $r(import.meta.url);" },
  define: { __dirname: 'import.meta.dirname' },
  logLevel: 'warning',
});

// The command may be running from dist/, so each file is replaced in one step, and stale chunks go last.
mkdirSync(dist, { recursive: true });
const stale = new Set(readdirSync(dist).filter((name) => name.endsWith('.js')));
for (const { path, contents } of outputFiles) {
  if (stale.delete(basename(path)) && readFileSync(path).equals(contents)) continue;
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}
for (const name of stale) rmSync(join(dist, name), { force: true });
