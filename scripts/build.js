// Bundles the command into dist/. Each command is a chunk of its own, so it loads only what it uses.
import { build } from 'esbuild';

await build({
  absWorkingDir: new URL('..', import.meta.url).pathname,
  entryPoints: ['src/cli/main.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: ['node-ssh', 'ssh2', 'enquirer', '@kubernetes/client-node'],
  // Bundled CommonJS packages still call require().
  banner: { js: "import { createRequire as $r } from 'node:module'; const require = $r(import.meta.url);" },
  logLevel: 'warning',
});
