// The httpd that gives an armed node its kernel, its initramfs and its ignition file.
import { sh } from '../../openbsd/shell.ts';
import { bootDaemon } from '../boot-daemon.ts';

/** The folder /nodes exists, so a 404 for it shows that httpd serves only the paths that we name. */
const PROBE = String.raw`answers() {
	printf 'GET %s HTTP/1.0\r\n\r\n' "$1" | nc -w 2 "$address" "$port" | grep -q "^HTTP/1\.[01] $2 "
}
answers /ready 200 || { echo "httpd does not answer on $address port $port"; exit 1; }
answers /nodes/ 404 || { echo "httpd on $address port $port lets a client into the folders of other nodes"; exit 1; }
[ "$(stat -f '%Lp %u' "$root")" = '700 0' ] || { echo "other users than root can enter $root"; exit 1; }`;

export const httpd = bootDaemon({
  program: 'httpd',
  protocol: 'tcp',
  purpose: 'HTTP for network boot',
  clause: 'boot-http',
  requirement: 'Each node is served its own installer alone',
  file: '/etc/ocpgw/httpd.conf',
  probe: (address, { port, root }) => sh`address=${address} port=${port} root=${root}` + `\n${PROBE}`,
  variables: { files: ['kernel', 'initramfs', 'rootfs', 'config.ign'] },
});
