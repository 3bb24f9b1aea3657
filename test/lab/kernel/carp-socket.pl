# usage: carp-socket.pl INTERFACE GROUP
# Node has no raw sockets. This sends each line "ADDRESS HEX" as IP protocol 112, and prints what arrives.
use strict;
use warnings;
use Socket qw(:DEFAULT IPPROTO_IP IP_ADD_MEMBERSHIP IP_MULTICAST_LOOP IP_MULTICAST_TTL IP_TTL);

my ($interface, $group) = @ARGV;
my ($SIOCGIFINDEX, $SO_BINDTODEVICE) = (0x8933, 25);

socket(my $raw, AF_INET, SOCK_RAW, 112) or die "socket: $!";
my $request = pack('a16 x24', $interface);
ioctl($raw, $SIOCGIFINDEX, $request) or exit;    # The interface has been destroyed meanwhile.
my $membership = pack('a4 x4 i', inet_aton($group), unpack('x16 i', $request));
setsockopt($raw, SOL_SOCKET, $SO_BINDTODEVICE, "$interface\0") or die "bind: $!";
setsockopt($raw, IPPROTO_IP, IP_ADD_MEMBERSHIP, $membership) or die "join: $!";
setsockopt($raw, IPPROTO_IP, IP_MULTICAST_LOOP, 0);
setsockopt($raw, IPPROTO_IP, $_, 255) for IP_TTL, IP_MULTICAST_TTL;

$| = 1;
my ($watched, $lines) = ('', '');
vec($watched, fileno $_, 1) = 1 for \*STDIN, $raw;
while (select(my $ready = $watched, undef, undef, undef)) {
	if (vec($ready, fileno $raw, 1) && defined recv($raw, my $packet, 1500, MSG_DONTWAIT)) {
		print unpack('x20 H*', $packet), "\n";
	}
	next unless vec($ready, fileno STDIN, 1);
	sysread(STDIN, $lines, 4096, length $lines) or last;
	# pf may block a packet, which is no error here.
	send($raw, pack('H*', $2), 0, pack_sockaddr_in(0, inet_aton($1))) while $lines =~ s/^(\S+) (\S+)\n//;
}
