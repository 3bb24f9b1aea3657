import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab, until } from '../../lab/harness.js';

let lab;
beforeAll(async () => (lab = await startLab()));
afterAll(() => lab.stop());

test.each([
  ['printf "a\\0b" | b64encode x | sed "1d;\\$d" | b64decode -r | od -An -tx1', ' 61 00 62\n'],
  ['echo hi >f; b64encode f g | b64decode -p', 'hi\n'],
  [
    'echo 1 >a; ln a b; echo 2 >c; install -F -m 640 -o 0 -g wheel c a; cat a b; stat -f %Lp a',
    '2\n1\n640\n',
  ],
  ['install -d -m 700 -g _relayd d/e; stat -f "%Lp %Sg %HT" d/e', '700 _relayd Directory\n'],
  ['echo abc >f; ln -s f l; stat -f "%N>%Y" l; stat -L -f "%z%%" l', 'l>f\n4%\n'],
  ['touch f; chmod 4755 f; stat -f "%Lp %Mp %p" f', '755 4 104755\n'],
  ['touch "a b" c; sha256 -q "a b" c | uniq | cut -c 1-8', 'e3b0c442\n'],
  ['date -u -r 86400 +%F; date +%N', '1970-01-02\nN\n'],
  ['timeout 0.1 sleep 5 || echo $?', '124\n'],
  ['sleep 7.5 & sleep 0.2; pgrep -q -P $$ -x sleep; pkill -KILL -xf "sleep 7.5"; wait; echo gone', 'gone\n'],
  ['perl -MFcntl=:flock -e \'open F, ">l"; print flock(F, LOCK_EX)\'', '1'],
  ['echo "b 2" | awk "{ print \\$2 }" | xargs -n 1 echo | tr 2 3 | head -1', '3\n'],
  ['mkdir d; echo x >d/f; tar -cf t d; rm -r d; tar -xpf t; find d -type f', 'd/f\n'],
  ['ping6 -c 1 -w 1 -q 2001:db8::71 >/dev/null; ndp -n 2001:db8::71 | grep -c "^2001.* igc1 "', '1\n'],
  ['arp -n 192.0.2.99 || echo $?', '192.0.2.99 (192.0.2.99) -- no entry\n1\n'],
  ['rcctl -f start unwind; pgrep -x unwind | wc -l; rcctl stop unwind', 'unwind(ok)\n1\nunwind(ok)\n'],
])('%s', async (script, expected) => {
  expect(await lab.sh('gw1', `cd "$(mktemp -d)"; ${script}`)).toBe(expected);
});

test.each([
  'head -c 1 /etc/myname',
  'grep -P x /etc/myname',
  'mv -T a b',
  'cp --preserve a b',
  'install -t a b',
  'date -d now',
  'tar --create',
  'find /etc -printf x',
  'rm --force a',
])('refuses the GNU form %s', async (script) => {
  const { status, stderr } = await lab.on('gw1', script);
  expect(status).not.toBe(0);
  expect(stderr).toMatch(/unknown option/);
});

test('an SSH session has nothing that OpenBSD lacks', async () => {
  const absent = 'bash python3 curl wget sudo base64 sha256sum flock setsid tac truncate ip nft node';
  const script = `for name in ifconfig ${absent}; do command -v $name; done; true`;
  for (const shell of ['sh', 'doas sh'])
    expect(await lab.sh('operator', `ssh admin@gw1 ${shell}`, { input: script })).toBe('/sbin/ifconfig\n');
});

test('doas logs its arguments, and only root changes the network', async () => {
  await lab.sh('operator', 'ssh admin@gw1 doas echo some words');
  await until(async () => expect(await lab.sh('gw1', 'cat /var/log/*')).toContain('echo some words'));
  expect(await lab.on('operator', 'ssh admin@gw1 ifconfig igc1 down')).toMatchObject({ status: 1 });
});
