// npm's `prepare`: builds, after correcting what `npm install -g git+URL` gets wrong.
//
// npm prepares a clone by running `npm install` in it, and that inherits -g. So it fetches no
// devDependencies, and it puts a link to the short-lived clone where the package is about to be unpacked.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const { env } = process;

if (!existsSync(join(root, 'node_modules/esbuild'))) {
  const flags = [
    '--global=false',
    '--location=project',
    '--prefix=.',
    '--include=dev',
    '--include=optional',
    '--ignore-scripts',
  ];
  execFileSync(process.execPath, [env.npm_execpath, 'ci', ...flags], { cwd: root, stdio: ['ignore', 2, 2] });
}

const preparingClone = env._PACOTE_NO_PREPARE_ !== undefined;
const installed = join(env.npm_config_global_prefix ?? '', 'lib/node_modules', env.npm_package_name);
if (preparingClone && existsSync(installed) && realpathSync(installed) === root) {
  unlinkSync(installed);
  mkdirSync(installed);
}

await import('./build.js');
