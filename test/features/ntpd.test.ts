import { expect, test } from 'vitest';
import { ownersNtpd } from '../../src/features/ntpd/conf.ts';
import { ntpd } from '../../src/features/ntpd/index.ts';
import { clock } from '../../src/features/ntpd/status.ts';
import { buildTopology } from '../../src/inventory/topology/topology.ts';
import { ownerOf } from '../../src/operations/apply/survey.ts';
import { compact, dualStack } from '../inventory/topology/inventories.ts';
import { printed } from '../openbsd/capture.ts';
import { gateway, RC } from './gateway.ts';
import { judge } from './judge.ts';

const CONF = '/etc/ntpd.conf';
const CLIENT = 'servers pool.ntp.org\n';
const inventory = compact({}, { ntp: true });

test.each([
  [{ [CONF]: '# servers pool.ntp.org\nconstraint from "9.9.9.9"\n' }, [], /no server and no sensor/],
  [{}, [], /no server and no sensor/],
  [
    { [CONF]: `${CLIENT}listen on *\n`, [RC]: 'ntpd_flags=NO\n' },
    [],
    /ntpd is disabled[^]*conf:2: listen on \*/,
  ],
  [{ [CONF]: CLIENT, [RC]: 'ntpd_flags=-f /etc/time.conf\n' }, [], /ntpd reads \/etc\/time.conf/],
  [{ [CONF]: CLIENT }, ['chronyd'], /chronyd keeps the time/],
])('%j with %j running is refused, if the inventory asks for ntp', (files, processes, told) => {
  expect(judge(files, { inventory, processes }).told).toMatch(told);
  expect(judge(files, { processes }).told).toBe('');
});

test.each([
  { [CONF]: `${CLIENT}listen on *\n` },
  { [CONF]: 'sensor nmea0\n' },
  { [CONF]: CLIENT, [RC]: 'ntpd_flags=NO\n' },
])('accepts %j', (files) => expect(judge(files, { inventory }).told).toBe(''));

test.each([
  ['', ['192.0.2.1'], []],
  ['listen on 127.0.0.1', ['192.0.2.1'], []],
  ['listen on *', [], ['192.0.2.1']],
  ['listen on "192.0.2.1"', [], ['192.0.2.1']],
  ['listen on gw.example.com', ['192.0.2.1'], ['192.0.2.1']],
])(
  "beside %j we listen on %j, and leave the owner's clients of %j alone",
  (line, listen, ownersAddresses) => {
    const topology = buildTopology(inventory, 'gw1');
    const owners = ownersNtpd(ownerOf(gateway({ [CONF]: `${CLIENT}${line}\n` })));
    expect(ntpd.variables({ topology }, owners).ntpd.listen).toEqual(listen);
    expect(ntpd.openings(topology, owners)).toMatchObject([{ port: 123, ownersAddresses }]);
  },
);

test("the clients are the cluster's networks, routed ones too, of the family that ntpd listens in", () => {
  const topology = buildTopology(
    compact({ ...dualStack, subnets: ['198.51.100.0/24'] }, { ntp: true }),
    'gw1',
  );
  expect(ntpd.openings(topology, ntpd.stock)[0].clients).toEqual(['192.0.2.0/24', '198.51.100.0/24']);
});

test.each([
  ['4/4 peers valid, constraint offset -1s, clock synced, stratum 2\n', 0, true],
  ['0/4 peers valid, clock unsynced, clock offset is 12.000ms\n', 0, false],
  ['', 1, undefined],
])('reads %j from ntpctl', (text, status, synced) => {
  expect(clock.parse(printed(text, status))?.synced).toBe(synced);
});
