// npm run test:cluster [-- VITEST ARGUMENTS]
import { spawnSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { API_SERVER, ETCD, PREFIX } from '../test/cluster/programs.js';
import { LAB_PACKAGES, run } from './packages.js';
import { requireLab } from './prepare.js';
import { vitest } from './vitest.js';

requireLab([...LAB_PACKAGES, 'openbgpd']);

if (![API_SERVER, ETCD].every(existsSync)) {
  if (spawnSync('micromamba', ['--version']).error) {
    console.error("Cannot start: install micromamba, which fetches conda-forge's kube-apiserver and etcd.");
    process.exit(1);
  }
  console.error(`Installing kube-apiserver and etcd from conda-forge into ${PREFIX}`);
  rmSync(PREFIX, { recursive: true, force: true });
  const from = ['--override-channels', '--channel', 'conda-forge'];
  run(
    'micromamba',
    'create',
    '--quiet',
    '--yes',
    '--prefix',
    PREFIX,
    ...from,
    'kubernetes-server=1.34',
    'etcd',
  );
}

await vitest('--config', 'test/cluster/vitest.config.js');
