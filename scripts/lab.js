// npm run -s lab -- [--pair] [COMMAND…]
import { launch } from '../test/lab/launch.js';
import { requireLab } from './prepare.js';

const GREETING = `This is the operator's host, and the lab ends with this shell. Try:
  ocpgw-provision apply      on gw1 pfctl -sr      on lan-client curl 192.0.2.75      lab`;

const command = process.argv.slice(2);
const pair = command[0] === '--pair';
if (pair) command.shift();
if (command[0] === '--') command.shift();
if (command[0]?.startsWith('-')) {
  console.error('usage: npm run -s lab -- [--pair] [COMMAND...]');
  process.exit(command[0] === '--help' ? 0 : 1);
}

requireLab();
const lab = await launch({ pair, interactive: true });
if (command.length === 0 && process.stdin.isTTY) console.error(GREETING);
// The terminal's signals are for the command.
for (const signal of ['SIGINT', 'SIGQUIT']) process.on(signal, () => {});
const { status } = await lab.call('attach', command);
await lab.stop();
process.exitCode = status;
