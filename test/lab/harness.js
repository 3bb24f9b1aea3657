// The lab as a test sees it. docs/lab.md describes each method.
import { EventEmitter } from 'node:events';
import { launch } from './launch.js';
import { CHECKOUT, WORK } from './layout.js';
import { until } from './until.js';

export { BARE_MAC, CARP_PASSWORD, CHECKOUT, WORK } from './layout.js';
export { until };

/** A line of ssh_config that only the system's ssh implements. It has no effect on a host that is given by its address. */
export const SYSTEM_SSH = 'CheckHostIP yes';

const INVENTORY = `${WORK}/inventory.yaml`;
const FORWARDED =
  'backend get reboot powerOff powerOn link delay cable fillDisk freeDisk uname state console';

export async function startLab({ pair = false } = {}) {
  const running = new Map();
  let nextId = 0;
  const output = (id, stream, text) => running.get(id)?.(stream, text);
  const { call, stop } = await launch({ pair, handlers: { output } });

  function start(host, argv, options = {}) {
    const id = nextId++;
    const child = Object.assign(new EventEmitter(), { stdout: '', stderr: '' });
    running.set(id, (stream, text) => {
      child[stream] += text;
      child.emit(stream, text);
    });
    child.done = call('spawn', id, host, argv, options)
      .then((end) => ({ ...end, stdout: child.stdout, stderr: child.stderr }))
      .finally(() => running.delete(id));
    child.done.catch(() => {}); // Nobody need wait for a process that the lab's end takes with it.
    child.kill = (signal = 'SIGTERM') => call('kill', id, signal);
    child.waitFor = (pattern, seconds = 30) =>
      until(() => {
        const text = child.stdout + child.stderr;
        if (pattern instanceof RegExp ? pattern.test(text) : text.includes(pattern)) return;
        throw new Error(`no ${pattern} in:\n${text}`);
      }, seconds);
    return child;
  }

  const lab = {
    ...Object.fromEntries(FORWARDED.split(' ').map((name) => [name, (...args) => call(name, ...args)])),
    gateways: pair ? ['gw1', 'gw2'] : ['gw1'],
    stop,

    spawn(...args) {
      const options = typeof args.at(-1) === 'object' ? args.pop() : {};
      return start('operator', [process.execPath, `${CHECKOUT}/bin/ocpgw-provision.js`, ...args], options);
    },
    run: (...args) => lab.spawn(...args).done,
    spawnOn: (host, script, options) => start(host, ['/bin/sh', '-c', script], options),
    on: (host, script, options) => lab.spawnOn(host, script, options).done,
    async sh(host, script, options) {
      const { status, stdout, stderr } = await lab.on(host, `set -e; ${script}`, options);
      if (status !== 0) throw new Error(`${host}: ${script}\nexit ${status}\n${stdout}${stderr}`);
      return stdout;
    },

    async read(host, path, encoding = 'utf8') {
      const bytes = Buffer.from(await call('read', host, path), 'base64');
      return encoding === 'buffer' ? bytes : bytes.toString(encoding);
    },
    write: (host, path, content, mode) =>
      call('write', host, path, Buffer.from(content).toString('base64'), mode),
    edit: async (host, path, change) => lab.write(host, path, change(await lab.read(host, path))),
    readInventory: () => lab.read('operator', INVENTORY),
    writeInventory: (text) => lab.write('operator', INVENTORY, text),
    editInventory: (change) => lab.edit('operator', INVENTORY, change),
    async changeInventory(change) {
      const { parse, stringify } = await import('yaml');
      const inventory = parse(await lab.readInventory());
      change(inventory);
      await lab.writeInventory(stringify(inventory));
    },

    useSystemSsh: () => lab.sh('operator', `echo ${SYSTEM_SSH} >/etc/ssh/ssh_config.d/system-ssh.conf`),

    async dig(client, name, { type = 'A', server = '192.0.2.1', tcp = false } = {}) {
      const question = type === 'PTR' ? ['-x', name] : [name, type];
      const flags = ['+noall', '+comments', '+answer', '+tries=1', '+time=1', tcp ? '+tcp' : '+notcp'];
      const { stdout } = await start(client, ['dig', `@${server}`, ...question, ...flags]).done;
      return {
        status: /status: (\w+)/.exec(stdout)?.[1] ?? 'NO ANSWER',
        answers: [...stdout.matchAll(/^[^;\s]\S*\s+\d+\s+IN\s+\S+\s+(.*)$/gm)].map(([, data]) => data),
      };
    },
    async dhcp(client, { mac, seconds = 10 } = {}) {
      const argv = [`${CHECKOUT}/test/lab/hosts/dhcp-client`, ...(mac ? [mac] : [])];
      const { stdout, stderr } = await start(client, ['env', `TRIES=${seconds}`, ...argv]).done;
      if (stderr.includes('no lease')) return null;
      if (!stdout) throw new Error(`${client}: ${stderr}`);
      const lease = JSON.parse(stdout);
      for (const key of ['routers', 'nameServers', 'timeServers'])
        lease[key] = lease[key].match(/\S+/g) ?? [];
      return lease;
    },
    async load(client, targets, options) {
      const id = await call('startLoad', client, targets, options);
      return { stop: () => call('stopLoad', client, id) };
    },
    async intercept(gateway, command, script) {
      await call('intercept', gateway, command, script);
      return () => call('intercept', gateway, command);
    },
  };
  return lab;
}
