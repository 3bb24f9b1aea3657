# ping.pl HEX-ADDRESS: sends one echo request, and exits 0 on its reply. The caller enforces the timeout.
my $address = pack 'H*', shift;
my $inet = length $address == 4;
my ($family, $protocol, $request, $reply) = $inet ? (2, 1, 8, 0) : (10, 58, 128, 129);
my $id = $$ & 0x3fff;

socket(my $socket, $family, 3, $protocol) or exit 1;
connect($socket, pack($inet ? 'S x2 a4 x8' : 'S x6 a16 x4', $family, $address)) or exit 1;
send($socket, pack('C x n n x2', $request, 0xffff - ($request << 8) - $id, $id), 0) or exit 1;
while (sysread $socket, my $packet, 1500) {
	my ($type, $echoed) = unpack(($inet ? 'x20 ' : '') . 'C x3 n', $packet);
	exit 0 if $type == $reply && $echoed == $id;
}
exit 1;
