// Time and memory at the usual size of each input, and at ten times that.
import assert from 'node:assert';
import { stringify } from 'yaml';
import { CHECKOUT, startLab } from '../lab/harness.js';
import { tool } from './contenders.js';
import { fleet, joinFleet } from './fleet.js';
import { measure, measureOwn } from './measure.js';

const COMMAND = `node '${CHECKOUT}/bin/ocpgw-provision.js'`;
const IMPORT_FLAGS = `--name ocp --base-domain example.com --network 198.18.0.0/15 --api-vip 198.18.0.2 \
--ingress-vip 198.18.0.3 --gateway 198.18.0.1 --interface igc1`;

const times = (length, make) => Array.from({ length }, (_, n) => make(n));

/** What an owner might add to pf.conf: passes and blocks, for the gateway, the nodes and other hosts. */
export function ownersRules(count) {
  const rule = (n) => {
    const [from, port] = [`198.19.${n >> 8}.${n & 255}`, 10_000 + n];
    return [
      `pass in on igc3 proto tcp from ${from} to 192.0.2.0/24 port { 443 ${port} }`,
      `block in quick on igc3 from ${from} to 192.0.2.0/24`,
      `pass in on egress proto tcp from ${from} to port ${port} rdr-to 198.51.100.50`,
      `block in on igc3 proto tcp from ${from} to self port ${port}`,
      `pass out on egress proto udp to ${from} port ${port}`,
    ][n % 5];
  };
  return `${times(count, rule).join('\n')}\n`;
}

/** As `oc get nodes` prints it. Most of a node's 20 kB is the list of its images. */
function nodeList(count) {
  const image = (n) => ({
    names: [`registry.example.com/openshift/release-images@sha256:${String(n).padStart(64, 'a')}`],
    sizeBytes: 400_000_000 + n,
  });
  const node = (n) => ({
    kind: 'Node',
    metadata: {
      annotations: Object.fromEntries(times(50, (key) => [`example.com/key${key}`, 'value'.repeat(8)])),
      labels: { [`node-role.kubernetes.io/${n < 3 ? 'master' : 'worker'}`]: '' },
      name: `n${n}`,
    },
    status: {
      addresses: [{ address: `198.18.${1 + (n >> 8)}.${n & 255}`, type: 'InternalIP' }],
      images: times(50, image),
    },
  });
  return { kind: 'List', items: times(count, node) };
}

async function importing(lab, sample) {
  for (const nodes of [50, 500]) {
    const list = nodeList(nodes);
    const files = { Json: JSON.stringify(list, null, 4), Yaml: stringify(list) };
    for (const [format, text] of Object.entries(files)) {
      await lab.write('operator', 'nodes', text);
      const output = await sample(`import${format}${nodes}`, `${COMMAND} import nodes ${IMPORT_FLAGS}`);
      assert.match(output, new RegExp(`name: n${nodes - 1},`));
    }
  }
  await lab.write('operator', 'dense', `a: [${'1,'.repeat(8_000_000)}]`);
  const refusal = await sample('importDense', `sh -c "! ${COMMAND} import dense 2>&1"`);
  assert.match(refusal, /more than the limit/);
}

async function planning(lab, sample) {
  const stock = await lab.read('gw1', '/etc/pf.conf');
  for (const rules of [200, 2000]) {
    await lab.write('gw1', '/etc/pf.conf', stock + ownersRules(rules));
    await lab.sh('gw1', 'pfctl -f /etc/pf.conf');
    await sample(`pfConf${rules}`, `${COMMAND} plan`);
  }
}

/** The site grows from 2 clusters of 100 nodes to 20, and then by one node. No node answers. */
async function applying(lab, sample) {
  const apply = async (who, changes) =>
    assert.equal(tool.changed(await sample(who, tool.command())), changes, who);
  const site = fleet(20, 100);
  await lab.sh('gw1', joinFleet(site));
  for (const clusters of [2, 20]) {
    await lab.writeInventory(stringify(fleet(clusters, 100)));
    await sample(`validate${clusters}`, `${COMMAND} validate`);
    await apply(`grow${clusters}`, true);
    await apply(`noChange${clusters}`, false);
  }
  site.clusters.at(-1).nodes.push({ name: 'n100', address: '198.18.19.110', role: 'worker' });
  await lab.writeInventory(stringify(site));
  await apply('oneNode20', true);
}

/** Returns samples: { who, seconds, megabytes }. `waited` is the part of an apply spent on relayd's first checks. */
export async function large() {
  const samples = [];
  for (const part of [importing, planning, applying]) {
    const lab = await startLab();
    try {
      let isFirst = true;
      await part(lab, async (who, command) => {
        // The first run of a command has no bytecode yet, which would hide how its time grows.
        if (isFirst) await measure(lab, command);
        isFirst = false;
        const isApply = command === tool.command();
        const { output, ...figures } = await (isApply ? measureOwn : measure)(lab, command);
        samples.push({ who, ...figures, waited: isApply ? tool.waited(output) : 0 });
        return output;
      });
    } finally {
      await lab.stop();
    }
  }
  return samples;
}
