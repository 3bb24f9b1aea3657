// npm run bench [-- --json] [--rounds N]; docs/performance.md gives the method.
import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { LAB_PACKAGES } from './packages.js';
import { requireLab } from './prepare.js';

const options = { json: { type: 'boolean' }, rounds: { type: 'string', default: '1' } };
const { json, rounds } = parseArgs({ options, strict: false }).values;
if (
  !/^[1-9]\d*$/.test(rounds) ||
  process.argv.slice(2).some((word) => !/^(--json|--rounds.*|\d+)$/.test(word))
) {
  console.error('usage: npm run -s bench -- [--json] [--rounds N]');
  process.exit(1);
}

requireLab([...LAB_PACKAGES, 'ansible-core', 'time', 'vde-switch', 'vde-wirefilter']);
const { offline, round, standIns } = await import('../test/bench/rounds.js');
const { ansible, pyinfra } = await import('../test/bench/contenders.js');
const { large } = await import('../test/bench/large.js');
const { format, results } = await import('../test/bench/report.js');

// With it Node reads every certificate as it starts, which would flatter the ratios to `node -e 0`.
delete process.env.NODE_EXTRA_CA_CERTS;

// Debian has no package of pyinfra, so it takes part only if it is installed already.
const rivals = spawnSync('pyinfra', ['--version']).status === 0 ? [ansible, pyinfra] : [ansible];
if (!rivals.includes(pyinfra))
  console.error('pyinfra is left out, as it is not on the PATH: pipx install pyinfra');

const settings = [0, 40].flatMap((delay) => [false, true].map((pair) => ({ pair, delay })));
const samples = [];
for (let n = 1; n <= rounds; n++) {
  for (const setting of settings) {
    console.error(`Round ${n} of ${rounds}: ${setting.pair ? 'a pair' : 'one gateway'}, ${setting.delay} ms`);
    samples.push(...(await round(setting, rivals)));
  }
}
console.error('The stand-ins, --help, render and large inputs');
const figures = results({
  settings,
  samples,
  standIns: { false: await standIns(false), true: await standIns(true) },
  offline: await offline(),
  large: await large(),
});
console.log(json ? JSON.stringify(figures, null, 2) : format(figures));
