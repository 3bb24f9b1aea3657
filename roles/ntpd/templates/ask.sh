# shellcheck shell=ksh
# ask_time ADDRESS: prints an NTP server's answer in hexadecimal, or fails.
ask_time() {
	# shellcheck disable=SC2016
	perl -MIO::Socket::IP -e '
		alarm 2;
		$SIG{ALRM} = sub { exit 1 };
		my $socket = IO::Socket::IP->new(PeerHost => $ARGV[0], PeerPort => 123, Proto => "udp") or exit 1;
		syswrite($socket, pack("C x47", 0x23)) or exit 1;
		sysread($socket, my $answer, 48) or exit 1;
		print unpack("H*", $answer);
	' "$1"
}
