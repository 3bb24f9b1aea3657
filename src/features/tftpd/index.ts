// The tftpd that gives an armed node its boot loader. pf leads the nodes' requests from port 69 to it.
import { sh } from '../../openbsd/shell.ts';
import { bootDaemon } from '../boot-daemon.ts';

/** tftp(1) exits 0 after failing. The answer comes from a new port, so the socket is not connected. */
const READ_READY = String.raw`use Socket;
my ($address, $port) = @ARGV;
socket(my $socket, PF_INET, SOCK_DGRAM, 0);
send($socket, pack("n Z* Z*", 1, "ready", "octet"), 0, pack_sockaddr_in($port, inet_aton($address)));
$SIG{ALRM} = sub { die "tftpd does not answer on $address port $port\n" };
alarm 2;
my $server = recv($socket, my $block, 516, 0);
$block eq pack("n n a*", 3, 1, "ready\n") or die "tftpd on $address port $port does not serve our folder\n";
send($socket, pack("n n", 4, 1), 0, $server);`;

export const tftpd = bootDaemon({
  program: 'tftpd',
  protocol: 'udp',
  purpose: 'TFTP for network boot',
  clause: 'boot-tftp',
  requirement: 'Boot loaders are served over TFTP',
  file: '/etc/rc.d/ocpgw_tftpd',
  probe: (address, { port }) => sh`perl -e ${READ_READY} ${address} ${port} || exit 1`,
});
