// The lab's pf and relayd against what `match` redirects did on an OpenBSD kernel. The product has no part in this.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab, until } from '../../lab/harness.js';
import { addAddresses, CLIENTS, GUEST, LISTED, OTHER, reaching, RULE_SETS, seenAs } from '../firewall.js';

const VIP = '192.0.2.70';
const RELAYD = `interval 1
table <nodes> { 192.0.2.71 192.0.2.72 192.0.2.73 }
redirect "web" {
	listen on ${VIP} port 8080
	match pftag "T"
	forward to <nodes> port 80 check tcp
}
`;
const NAT = `match out on igc1 inet proto tcp from 192.0.2.0/24 to 192.0.2.64/28 port 80 received-on igc1 nat-to ${VIP}`;
const FIRST = `block drop in quick on egress proto tcp to ${VIP}
anchor "relayd/*" in to ${VIP}
block return in quick proto { tcp udp } to ${VIP}
${NAT}`;
const LAST = `pass from { 192.0.2.0/24 ${LISTED} } tagged T
pass out proto tcp from (self) to 192.0.2.64/28 port 80 ! received-on any keep state (no-sync)`;

let lab;
const load = (...parts) => lab.on('gw1', 'pfctl -f -', { input: `${parts.join('\n')}\n` });
async function reached(parts, ...names) {
  expect(await load(...parts)).toMatchObject({ status: 0 });
  const clients = names.length > 0 ? Object.fromEntries(names.map((name) => [name, CLIENTS[name]])) : CLIENTS;
  return reaching(lab, () => [VIP, 8080], clients);
}
const ask = (from) => lab.get('routed-client', VIP, 8080, { from, seconds: 0.5 });

beforeAll(async () => {
  lab = await startLab();
  await addAddresses(lab, 'routed-client', OTHER, GUEST);
  await lab.write('gw1', '/etc/relayd.conf', RELAYD, 0o600);
  await lab.sh(
    'gw1',
    `ifconfig igc1 inet alias ${VIP} netmask 255.255.255.255
    sysctl net.inet.ip.forwarding=1; rcctl enable relayd; rcctl start relayd`,
  );
  await until(async () =>
    expect(await lab.sh('gw1', "pfctl -a 'relayd/*' -sr")).toMatch(/match in .* tag T rdr-to/),
  );
});
afterAll(() => lab?.stop());

test.each(RULE_SETS)('under %j, %j reach the VIP', async (rules, names) => {
  expect(await reached([FIRST, rules, LAST])).toEqual(seenAs(names, VIP));
});

test('later rules see the member that was picked, and a blocked attempt takes its turn', async () => {
  await load(FIRST, 'pass', 'block return in proto tcp to 192.0.2.72 port 80', `block return in to ${VIP}`);
  const answers = [await ask(OTHER), await ask(OTHER), await ask(OTHER)];
  expect(answers.map(({ node, error }) => node ?? error).sort()).toEqual(['ocp1', 'ocp3', 'refused']);
});

test("a packet has one tag, so an owner's replaces ours; received-on still knows it", async () => {
  const tagging = ['pass', 'match in tag X'];
  expect(await reached([FIRST, ...tagging], 'on-link')).toEqual({ 'on-link': VIP });
  const byTag = FIRST.replace(NAT, `match out from 192.0.2.0/24 tagged T nat-to ${VIP}`);
  expect(await reached([byTag, ...tagging], 'on-link', 'other')).toEqual({ other: OTHER });
});

test('a packet that is passed without a state is not rewritten', async () => {
  await load(FIRST, 'pass', `pass in from ${GUEST} no state`);
  expect([await ask(GUEST), await ask(OTHER)]).toMatchObject([{ error: 'refused' }, { client: OTHER }]);
});

test('a match rule with an empty table drops the packet', async () => {
  await load(
    'table <none> persist',
    `match in proto tcp from ${GUEST} to ${VIP} rdr-to <none>`,
    FIRST,
    'pass',
  );
  expect([await ask(GUEST), await ask(OTHER)]).toMatchObject([{ error: 'timeout' }, { client: OTHER }]);
});

test('pfctl refuses a state on a match rule', async () => {
  expect(await load(`match in to ${VIP} keep state`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('only for pass rules'),
  });
});
