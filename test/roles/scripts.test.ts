// The roles' shell, run by mksh and OpenBSD's awk against what the commands printed on OpenBSD.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { quote } from '../../src/openbsd/shell.ts';
import { compact, node, pair } from '../inventory/topology/inventories.ts';
import { captured } from '../openbsd/capture.ts';
import { render } from './render.ts';

const folder = mkdtempSync(join(tmpdir(), 'ocpgw-roles-'));
afterAll(() => rmSync(folder, { recursive: true }));

// The captures have no redirect for 22624.
const { task, text } = render(
  compact({ machineConfig: { plainHttp: false }, nodes: [node(1), node(2), node(4)] }),
);
const pools = join(folder, 'relayd.conf');
writeFileSync(pools, text('/etc/ocpgw/relayd.conf'));

const says = (...capture) => `printf %s ${quote(captured(...capture).stdout.toString())}`;
const ALL_UP = says('relayctl-show-summary.all-up');
const LOADED = says('pfctl-relayd-anchors.all-up');

// Only tools for text are within reach, so a command that slips past its function cannot touch the network.
const TOOLS = 'mksh original-awk cat cut grep head printf sed sleep sort tail tr';
const tools = join(folder, 'bin');
mkdirSync(tools);
spawnSync('sh', ['-c', `for tool in ${TOOLS}; do ln -s "$(which $tool)" .; done`], { cwd: tools });

/** Runs a script with shell functions in place of some commands. */
function run(script, commands, installed = pools) {
  const functions = Object.entries({ awk: 'original-awk "$@"', ...commands }).map(
    ([name, body]) => `${name}() {\n${body}\n}\n`,
  );
  const whole = functions.join('') + script.replaceAll('/etc/ocpgw/relayd.conf', installed);
  const { status, stdout, stderr } = spawnSync('mksh', ['-ec', whole], {
    encoding: 'utf8',
    cwd: folder,
    env: { PATH: tools },
  });
  return { status, output: stdout + stderr };
}

const equipped = spawnSync('mksh', ['-c', 'whence original-awk']).status === 0;

describe.skipIf(!equipped && !process.env.CI)('shell', () => {
  describe('the hold', () => {
    const { before } = task('Restart relayd').params;
    const pfctl = `case "$*" in
      *' -f -') cat ;;
      '-a relayd/ocp-api '*) printf '   %s\\n' 192.0.2.71 192.0.2.73 192.0.2.7 ;;
      '-a relayd/ocp-http '*) ;;
      '-a ocpgw/hold -sT') echo hold_ocp-mcs@ocpgw/hold ;;
      '-a ocpgw/hold -t hold_ocp-mcs '*) echo '   192.0.2.72' ;;
      *) return 255 ;;
      esac`;

    test('takes the members that serve and stay, from relayd or from an earlier hold', () => {
      expect(run(before, { pfctl }).output.trim().split('\n')).toEqual([
        'table <hold_ocp-api> { 192.0.2.71 }',
        expect.stringContaining('rdr-to <hold_ocp-api> port 6443 round-robin'),
        'table <hold_ocp-mcs> { 192.0.2.72 }',
        expect.stringContaining('rdr-to <hold_ocp-mcs> port 22623 round-robin'),
      ]);
    });

    test('is not loaded when our pools are gone', () => {
      expect(run(before, { pfctl }, '/nonexistent')).toEqual({ status: 0, output: '' });
    });
  });

  test('a wildcard is told once for each domain, also behind an alias', () => {
    const answers = `;ocpgw-1.ocp.example.com. IN A
      ocpgw-1.ocp.example.com. 300 IN CNAME www.example.net.
      www.example.net. 300 IN A 203.0.113.8
      www.example.net. 300 IN A 203.0.113.9
      ;ocpgw-2.lab.example.org. IN A
      ;ocpgw-3.dev.example.com. IN A
      ocpgw-3.dev.example.com. 300 IN A 203.0.113.7`.replace(/^ +/gm, '');
    const { output } = run(task('Look for a wildcard').params.run, { xargs: `echo ${quote(answers)}` });
    expect(output.match(/under .* resolve to [\d.]+/g)).toEqual([
      'under ocp.example.com resolve to 203.0.113.8',
      'under dev.example.com resolve to 203.0.113.7',
    ]);
  });

  describe('the wait', () => {
    const { after } = task('Restart relayd').params;
    const RELEASE = '-q -a ocpgw/hold -F rules\n-q -a ocpgw/hold -F Tables\n';

    test('polls once, after every host has a verdict, and releases when the rules are there', () => {
      const relayctl = `[ $1 = show ] || { echo "poll after $(cat count)" >&2; return; }
        echo $(($(cat count) + 1)) >count
        case $(cat count) in
        1) ${says('relayctl-show-summary.just-started')} ;;
        2) ${ALL_UP} | sed '$s/up$/unknown/' ;;
        3 | 4) ${says('relayctl-show-summary.just-started', 'sleep 1.5; relayctl show summary')} ;;
        *) ${ALL_UP} ;;
        esac`;
      const script = `echo 0 >count\n${after}`;
      expect(run(script, { relayctl, pfctl: 'echo $(cat count) "$*"' })).toEqual({
        status: 0,
        output: `${RELEASE.replace(/^-/gm, '5 -')}poll after 3\n`,
      });
    });

    test('succeeds when there is no hold to release', () => {
      expect(run(after, { relayctl: ALL_UP, pfctl: '[ $5 = rules ]' }).status).toBe(0);
    });

    test('fails at once when relayd has died, and still releases', () => {
      const { status, output } = run(after, { relayctl: 'false', rcctl: 'false', pfctl: 'echo "$*"' });
      expect(status).toBe(1);
      expect(output).toContain(RELEASE);
    });
  });

  test.each([
    ['not at all when every pool serves', 0, 0],
    ['until an empty pool has a member', 3, 3],
    ['for 20 s at most', 99, 20],
  ])('a gateway of a pair waits at boot %s', (_, emptyFor, waits) => {
    const relayctl = `[ $2 = redirects ] || { ${ALL_UP}; return; }
      [ $(cat count) -lt ${emptyFor} ] && last=down || last=active
      ${says('relayctl-show-redirects.active')} | sed "\\$s/active/$last/"`;
    const sleep = 'echo $(($(cat count) + 1)) >count; SECONDS=$(cat count)';
    const boot = render(pair()).text('/etc/ocpgw/boot.sh');
    const script = `unset SECONDS; SECONDS=0; echo 0 >count\n${boot}\ncat count`;
    expect(run(script, { relayctl, sleep })).toEqual({ status: 0, output: `${waits}\n` });
  });

  test.each([
    ['loaded', says('relayctl-show-redirects.active'), LOADED, 0],
    ['flushed', says('relayctl-show-redirects.active'), says('pfctl-relayd-anchors.relayd-stopped'), 1],
    ['down', `${says('relayctl-show-redirects.active')} | sed s/active/down/`, ':', 0],
    ['unknown to relayd', `${says('relayctl-show-redirects.active')} | grep -v mcs`, LOADED, 1],
    ['of a stopped relayd', 'false', ':', 0],
  ])('the guard on redirects that are %s', (_, relayctl, pfctl, status) => {
    expect(run(task("Find relayd's redirects in pf").params.unless, { relayctl, pfctl }).status).toBe(status);
  });

  describe('verifying the pools', () => {
    const verify = (commands) =>
      run(task('Verify the pools').params.run, { pfctl: LOADED, nc: 'false', timeout: 'false', ...commands });
    const ALL_DOWN = `${ALL_UP} | sed 's/up$/down/'`;

    test('passes silently while all serve', () => {
      expect(verify({ relayctl: ALL_UP })).toEqual({ status: 0, output: '' });
    });

    test('passes with a note before the cluster exists', () => {
      const output = 'waiting for the cluster: no backend answers yet\n';
      expect(verify({ relayctl: ALL_DOWN })).toEqual({ status: 0, output });
    });

    test('fails when a pool is empty although a member is healthy', () => {
      const nc = `[ $3 = 192.0.2.72 ] && echo 'HTTP/1.0 200 OK'`;
      const output = 'relayd has no member for ocp-http, although 192.0.2.72 passes its check\n';
      expect(verify({ relayctl: ALL_DOWN, nc })).toEqual({ status: 1, output });
    });

    describe('with thousands of members that are down', () => {
      const script = readFileSync(new URL('../../roles/verify/templates/pools.sh', import.meta.url), 'utf8');
      // perl really connects, so every member is on loopback. The one that listens comes last.
      const hosts = Array.from({ length: 2500 }, (_, n) => `127.1.${n >> 8}.${n & 255}`).concat('127.0.0.1');
      const rows = hosts.map((host, id) => `${id} host ${host} 0.00% down\n`);
      writeFileSync(join(folder, 'summary'), `1 redirect big down\n${rows.join('')}`);

      async function verifyBig(commands) {
        const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
        onTestFinished(() => void server.close());
        await once(server, 'listening');
        return run(
          `${script}\necho 'pool big http ${server.address().port} /ready HEAD 200' | verify_pools`,
          {
            relayctl: 'cat summary',
            pfctl: ':',
            perl: 'PATH=/usr/bin command perl "$@"',
            ...commands,
          },
        );
      }

      test('checks only those that accept a connection', async () => {
        const nc = `echo $3 >>checked; echo 'HTTP/1.0 503 Not ready'`;
        const output = 'waiting for the cluster: no backend answers yet\n';
        expect(await verifyBig({ nc })).toEqual({ status: 0, output });
        expect(readFileSync(join(folder, 'checked'), 'utf8')).toBe('127.0.0.1\n');
      });

      test('fails when the very last is healthy', async () => {
        const output = 'relayd has no member for big, although 127.0.0.1 passes its check\n';
        expect(await verifyBig({ nc: `echo 'HTTP/1.0 200 OK'` })).toEqual({ status: 1, output });
      });

      test('fails when they could not be tried', async () => {
        expect((await verifyBig({ perl: 'return 1' })).status).toBe(1);
      });
    });

    test('fails when a redirect or its rule is missing', () => {
      expect(verify({ relayctl: 'false' }).output).toContain('relayd does not serve ocp-api');
      expect(verify({ relayctl: ALL_UP, pfctl: ':' }).output).toContain('pf has no rule for ocp-api');
    });
  });

  test('verifying the names says which record is missing', () => {
    const records = text('/var/unbound/etc/ocpgw.conf').match(/(?<=local-data: ").*(?=")/g);
    const pointers = records.map((record) => `x.in-addr.arpa. 300 IN PTR ${record.split(' ')[0]}`);
    const verify = (answers) =>
      run(task('Verify the names').params.run, {
        dig: `printf '%s\\n' ${answers.map(quote).join(' ')}`,
        // The real one cannot run a function.
        xargs: 'shift 2; "$@" $(cat)',
      });
    expect(verify([...records, ...pointers])).toEqual({ status: 0, output: '' });
    expect(verify([...records.slice(1), ...pointers])).toEqual({
      status: 1,
      output: 'unbound on 192.0.2.1 does not answer api.ocp.example.com. A 192.0.2.70\n',
    });
  });

  test.each([
    ['echo "HTTP/1.1 200 OK"', 1],
    ['echo "HTTP/1.1 503 200"', 0],
    ['return 127', 0],
  ])('the router check, when nc does %s, exits %i', (nc, status) => {
    expect(run(text('/usr/local/bin/ocp_router_check'), { nc }).status).toBe(status);
  });
});
