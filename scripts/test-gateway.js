// npm run test:gateway -- INVENTORY: the acceptance run, for a spare OpenBSD machine.
import { resolve } from 'node:path';
import { accept } from '../test/gateway/acceptance.js';
import { installNpm } from './packages.js';
import { buildIfStale } from './prepare.js';

const [inventory, ...rest] = process.argv.slice(2);
if (!inventory || inventory.startsWith('-') || rest.length > 0) {
  console.error('usage: npm run test:gateway -- INVENTORY');
  process.exit(1);
}
installNpm();
buildIfStale();
// npm runs a script in the package's folder, not the caller's.
process.exitCode = accept(resolve(process.env.INIT_CWD ?? '.', inventory)) ? 0 : 1;
