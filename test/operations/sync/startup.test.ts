import { build } from 'esbuild';
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';

test('no command but sync loads the Kubernetes client', async () => {
  const entryPoints = readdirSync('src/cli/commands').map((name) => `src/cli/commands/${name}`);
  const options = { bundle: true, packages: 'external', platform: 'node', format: 'esm', metafile: true };
  // The table of commands loads each only when it runs, and few runs clear statuses.
  const external = ['./commands/*', '*/clear-statuses.ts'];
  const { metafile } = await build({ ...options, external, entryPoints, outdir: 'dist', write: false });
  const loading = Object.values(metafile.outputs).filter(({ imports }) =>
    imports.some(({ path }) => path.startsWith('@kubernetes/')),
  );
  expect(loading.map(({ entryPoint }) => entryPoint)).toEqual(['src/cli/commands/sync.ts']);
});
