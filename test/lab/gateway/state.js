// A gateway as plain data, for comparing one moment with another.
import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { sysctlValues } from '../kernel/sysctl.js';

const FOLDERS = ['/etc', '/var/unbound/etc', '/usr/local/bin'];

// Tables of relayd follow the nodes' health, so only their rules count.
const PF = `pfctl -si | sed -n 's/^Status: \\([A-Za-z]*\\).*/\\1/p'
for anchor in '' $(pfctl -sA); do
	echo "@$anchor"
	pfctl \${anchor:+-a "$anchor"} -sr
	case $anchor in relayd*) continue ;; esac
	for table in $(pfctl \${anchor:+-a "$anchor"} -sT); do
		echo "table <\${table%@*}>" $(pfctl \${anchor:+-a "$anchor"} -t "\${table%@*}" -T show)
	done
done`;

const SERVICES = `for script in /etc/rc.d/*; do
	[ -x "$script" ] || continue
	"$script" check >/dev/null
	echo "\${script##*/} $? $(rcctl get "\${script##*/}" flags)"
done`;

function files(root, mtimes) {
  const paths = FOLDERS.flatMap((folder) =>
    readdirSync(root + folder, { recursive: true }).map((name) => `${folder}/${name}`),
  );
  const describe = (path) => {
    const stat = lstatSync(root + path);
    let content = stat.isSymbolicLink() ? `-> ${readlinkSync(root + path)}` : 'directory';
    if (stat.isFile())
      content = createHash('sha256')
        .update(readFileSync(root + path))
        .digest('hex');
    const facts = { content, mode: (stat.mode & 0o7777).toString(8), owner: `${stat.uid}:${stat.gid}` };
    return mtimes && stat.isFile() ? { ...facts, mtime: stat.mtimeMs } : facts;
  };
  return Object.fromEntries(paths.sort().map((path) => [path, describe(path)]));
}

function interfaces(kernel) {
  const describe = ({ up, addresses, carp, pfsync }) => ({
    up,
    addresses: addresses.map(({ address, length }) => `${address}/${length}`).sort(),
    ...(carp && { carp: carp.settings }),
    ...(pfsync && { pfsync: pfsync.settings }),
  });
  return Object.fromEntries(kernel.list().map((each) => [each.name, describe(each)]));
}

function pf(text) {
  const [status, ...anchors] = text.split(/^@/m);
  const rules = anchors
    .map((section) =>
      section
        .replace(/(__automatic_)[0-9a-f]+_/g, '$1')
        .trimEnd()
        .split('\n'),
    )
    .filter((lines) => lines.length > 1) // An emptied anchor can stay listed.
    .map(([anchor, ...lines]) => [anchor || '/', lines]);
  return { enabled: status.trim() === 'Enabled', rules: Object.fromEntries(rules) };
}

function services(text) {
  const describe = ([, name, status, flags]) => [
    name,
    { enabled: flags !== 'NO', running: status === '0', flags },
  ];
  return Object.fromEntries([...text.matchAll(/^(\S+) (\d+) (.*)$/gm)].map(describe));
}

export async function gatewayState({ name, disk, kernel }, capture, { mtimes = false } = {}) {
  const [pfText, servicesText] = await Promise.all([PF, SERVICES].map((script) => capture(name, script)));
  return {
    files: files(disk.root, mtimes),
    interfaces: interfaces(kernel),
    routes: kernel.routes
      .map(({ network, router }) => `${network.address}/${network.length} ${router}`)
      .sort(),
    sysctls: Object.fromEntries(
      Object.entries(sysctlValues(kernel)).filter(([key]) => key.startsWith('net.')),
    ),
    carpDemotion: kernel.ownDemotion.carp ?? 0,
    pf: pf(String(pfText)),
    services: services(String(servicesText)),
  };
}
