# discover.pl BROADCAST MAC: sends a DHCPDISCOVER for MAC, and prints what dhcpd logs about it.
#
# dhcpd sees the packet through bpf as it leaves, and writes its offer straight to the wire, so only the log shows it.
# An offer changes nothing for a fixed address, and the node ignores one that it did not ask for.
use Socket;

my ($broadcast, $mac) = @ARGV;
open(my $log, "<", "/var/log/daemon") or die "/var/log/daemon: $!\n";
seek($log, 0, 2);
my $discover = pack("C4 N x20 H12 x202 H8 C4 x56", 1, 1, 6, 0, rand 2**32, $mac =~ s/://gr, "63825363", 53, 1, 1, 255);
socket(my $socket, AF_INET, SOCK_DGRAM, 0) or die "socket: $!\n";
setsockopt($socket, SOL_SOCKET, SO_BROADCAST, 1);
send($socket, $discover, 0, sockaddr_in(67, inet_aton($broadcast))) or die "$!\n";
for (1 .. 30) {
	select(undef, undef, undef, 0.1);
	seek($log, 0, 1);
	for (grep { /dhcpd.* \Q$mac\E / } <$log>) {
		print;
		exit if /DHCPOFFER/;
	}
}
