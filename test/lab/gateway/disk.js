// A gateway's two file systems, / and /var, and the mounts that its boot adds to them.
import * as fs from 'node:fs';
import { dirname, relative } from 'node:path';
import { CHECKOUT } from '../layout.js';
import { exec, pick } from '../supervisor/exec.js';
import { makeKey } from '../supervisor/operator.js';
import { programs } from './programs.js';
import { ADMIN, CRONTAB, stockFiles, UNBOUND } from './stock.js';

const SIZE = '512m';
const SOURCE = `${CHECKOUT}/test/lab`;
const NODE_PREFIX = dirname(dirname(process.execPath));
const DEVICES = ['null', 'zero', 'random', 'urandom', 'tty', 'full'];
const FOLDERS = `bin sbin usr/bin usr/sbin usr/local/bin usr/local/sbin mnt etc/ssh lab-node/real
  etc/login.conf.d etc/ssl var/db var/empty var/log var/unbound/db var/unbound/etc var/www/htdocs var/www/logs`;

const BINDS = [
  ['/usr', '/lab-node/usr'],
  [NODE_PREFIX, '/lab-node/prefix'],
  [SOURCE, '/lab'],
  ...['/usr/lib', '/usr/lib64', '/usr/libexec', '/usr/share']
    .filter(fs.existsSync)
    .map((path) => [path, path]),
];

const LINKS = {
  '/lib': 'usr/lib',
  '/lib64': 'usr/lib64',
  '/run': 'var/run',
  '/var/tmp': '../tmp',
  '/dev/fd': '/proc/self/fd',
  '/dev/stdin': 'fd/0',
  '/dev/stdout': 'fd/1',
  '/dev/stderr': 'fd/2',
  '/dev/ptmx': 'pts/ptmx',
  '/lab-node/bin': 'usr/bin',
  '/lab-node/sbin': 'usr/sbin',
  '/lab-node/node': `prefix/${relative(NODE_PREFIX, process.execPath)}`,
};

export class Disk {
  #programs = programs();

  constructor({ name, layout, folder }) {
    Object.assign(this, { name, layout, folder, root: `${folder}/root` });
  }

  #write(path, content, mode = 0o644) {
    fs.mkdirSync(dirname(this.root + path), { recursive: true });
    fs.writeFileSync(this.root + path, content, { mode });
  }

  /** Returns the host key. */
  async install(operatorKey) {
    const { root } = this;
    for (const path of [root, `${root}/var`])
      await exec(['mount', '-t', 'tmpfs', '-o', `X-mount.mkdir,mode=755,size=${SIZE}`, 'disk', path]);
    for (const path of FOLDERS.split(/\s+/)) fs.mkdirSync(`${root}/${path}`, { recursive: true });
    for (const device of DEVICES) this.#write(`/dev/${device}`, '');
    for (const [path, target] of Object.entries(LINKS)) fs.symlinkSync(target, root + path);
    for (const { path, target } of Object.values(this.#programs)) fs.symlinkSync(target, root + path);
    this.#write('/lab-node/path', '/lab-node/usr/sbin:/lab-node/usr/bin\n');
    fs.writeFileSync(`${this.folder}/fstab`, this.#fstab());
    fs.mkdirSync(`${this.folder}/scratch`);
    fs.chmodSync(`${this.folder}/scratch`, 0o1777);

    this.#copy('etc', '/etc');
    this.#copy('unbound', '/var/unbound');
    fs.chownSync(`${root}/var/unbound/db`, 0, UNBOUND);
    fs.chmodSync(`${root}/var/unbound/db`, 0o775);
    for (const path of ['/root', '/etc/ssl/private'])
      fs.mkdirSync(root + path, { mode: 0o700, recursive: true });
    fs.chmodSync(`${root}/etc/pf.conf`, 0o600);
    if (!this.#programs.bgpd) fs.rmSync(`${root}/etc/rc.d/bgpd`);
    for (const path of ['/etc/protocols', '/etc/services'].filter(fs.existsSync))
      fs.copyFileSync(path, root + path);
    for (const file of stockFiles(this.name, this.layout)) this.#write(...file);
    for (const path of ['tabs', 'tabs/root']) fs.chownSync(`${root}/var/cron/${path}`, 0, CRONTAB);
    fs.chmodSync(`${root}/var/cron/tabs`, 0o1730);
    fs.chmodSync(`${root}/etc/skel/.ssh`, 0o700);

    for (const home of ['/root', '/home/admin']) {
      this.#write(`${home}/.ssh/authorized_keys`, operatorKey, 0o600);
      fs.chmodSync(`${root}${home}/.ssh`, 0o700);
    }
    for (const path of ['', '/.ssh', '/.ssh/authorized_keys'])
      fs.chownSync(`${root}/home/admin${path}`, ADMIN, ADMIN);
    return makeKey(`${root}/etc/ssh/ssh_host_ed25519_key`);
  }

  // Not cpSync: the modes must not depend on the umask of whoever cloned the project.
  #copy(source, destination) {
    for (const name of fs.readdirSync(`${SOURCE}/gateway/${source}`, { recursive: true })) {
      const path = `${SOURCE}/gateway/${source}/${name}`;
      const stat = fs.statSync(path);
      if (stat.isFile())
        this.#write(`${destination}/${name}`, fs.readFileSync(path), stat.mode & 0o100 ? 0o555 : 0o644);
    }
  }

  #fstab() {
    const entry = (source, path, type, options) =>
      `${source.replaceAll(' ', '\\040')} ${this.root}${path} ${type} ${options}\n`;
    return [
      ...BINDS.map(([source, path]) => entry(source, path, 'none', 'bind,ro,X-mount.mkdir')),
      ...DEVICES.map((device) => entry(`/dev/${device}`, `/dev/${device}`, 'none', 'bind')),
      entry('devpts', '/dev/pts', 'devpts', 'newinstance,ptmxmode=666,X-mount.mkdir'),
      entry('proc', '/proc', 'proc', 'X-mount.mkdir'),
      entry('sysfs', '/sys', 'sysfs', 'ro,X-mount.mkdir'),
      entry('tmp', '/tmp', 'tmpfs', 'mode=1777,X-mount.mkdir'),
      // Apart from /var, as stand-ins keep here what a kernel keeps in memory.
      entry('run', '/var/run', 'tmpfs', 'mode=755,X-mount.mkdir'),
      entry(`${this.folder}/scratch`, '/lab-node/scratch', 'none', 'bind,X-mount.mkdir'),
    ].join('');
  }

  #resize = (path, size) => exec(['mount', '-o', `remount,size=${size}`, this.root + path]);

  /** Shrinks the file systems to what they hold, plus `leaveKb`. */
  async fill({ paths = ['/', '/var'], leaveKb = 0 } = {}) {
    for (const path of paths) {
      const { blocks, bfree, bsize } = fs.statfsSync(this.root + path);
      await this.#resize(path, (blocks - bfree) * bsize + leaveKb * 1024);
    }
  }

  async free() {
    for (const path of ['/', '/var']) await this.#resize(path, SIZE);
  }

  /** Puts `script` in the place of a program; without one, puts the program back. */
  intercept(name, script) {
    const { path, target } = pick('command', this.#programs, name);
    const link = (to, from) => {
      fs.symlinkSync(to, `${this.root}${from}.new`);
      fs.renameSync(`${this.root}${from}.new`, this.root + from);
    };
    if (script === undefined) return link(target, path);
    const prelude = `#!/bin/ksh\nREAL=/lab-node/real/${name}\n. /lab/gateway/intercept.sh\n`;
    fs.writeFileSync(`${this.folder}/scratch/intercept-${name}`, `${prelude}${script}\nexec "$REAL" "$@"\n`, {
      mode: 0o755,
    });
    link(target, `/lab-node/real/${name}`);
    link(`/lab-node/scratch/intercept-${name}`, path);
  }
}
