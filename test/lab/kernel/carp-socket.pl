# usage: carp-socket.pl INTERFACE GROUP
# Node has no raw sockets. This sends each line "ADDRESS HEX" as IP protocol 112, and "frame HEX" as it
# is. It prints the packets that arrive.
use strict;
use warnings;
use Socket qw(:DEFAULT IPPROTO_IP IP_ADD_MEMBERSHIP IP_MULTICAST_LOOP IP_MULTICAST_TTL IP_TTL);

my ($interface, $group) = @ARGV;
my ($SIOCGIFINDEX, $SO_BINDTODEVICE, $AF_PACKET, $LOOPBACK) = (0x8933, 25, 17, 0x9000);

socket(my $raw, AF_INET, SOCK_RAW, 112) or die "socket: $!";
socket(my $frames, $AF_PACKET, SOCK_RAW, 0) or die "socket: $!";
my $request = pack('a16 x24', $interface);
ioctl($raw, $SIOCGIFINDEX, $request) or exit;    # The interface has been destroyed meanwhile.
my $index = unpack('x16 i', $request);
my $membership = pack('a4 x4 i', inet_aton($group), $index);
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
	my @due;
	while ($lines =~ s/^(\S+) (\S+)\n//) {
		my ($to, $bytes) = ($1, pack('H*', $2));
		push @due, $to eq 'frame' ? $bytes : advertise($to, $bytes);
	}
	send($frames, $_, 0, pack('S x2 i x12', $AF_PACKET, $index)) for @due;
}

# OpenBSD sends from the virtual MAC, which shows the switch where the master is. The frame that this
# returns, from that MAC to itself, does the same and goes no further.
sub advertise {
	my ($address, $packet) = @_;
	send($raw, $packet, 0, pack_sockaddr_in(0, inet_aton($address))) or return;    # pf blocked it.
	my $mac = pack('H10 a', '00005e0001', substr($packet, 1, 1));
	return pack('a6 a6 n x46', $mac, $mac, $LOOPBACK);
}
