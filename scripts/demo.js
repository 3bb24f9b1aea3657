// npm run demo [-- --pair]
import { launch } from '../test/lab/launch.js';
import { ROOT } from './packages.js';
import { requireLab } from './prepare.js';

const pair = process.argv.includes('--pair');
requireLab();
const lab = await launch({ pair, interactive: true });
process.on('SIGINT', () => {});
const { status } = await lab.call('attach', ['sh', `${ROOT}scripts/demo.sh`, pair ? 'pair' : 'single']);
await lab.stop();
process.exitCode = status;
