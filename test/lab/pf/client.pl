# The client side of wire.js. It loads no module, so that a command costs a few milliseconds.

# The address of a Unix socket.
sub unix_address { pack 'S a108', 1, shift }

# Has the server at the address run a program, and passes on its output.
# Returns its exit status, or undef (with $! set) if nobody listens.
sub call {
	my ($address, $program, $stdin, @args) = @_;
	socket(my $server, 1, 1, 0) or return;
	connect($server, $address) or return;
	my $request = join "\0", $program, readlink('/proc/self/cwd'), scalar @args, @args, $stdin;
	{ local $SIG{PIPE} = 'IGNORE'; syswrite $server, $request; }
	shutdown $server, 1;
	my $reply = do { local $/; <$server> };
	$reply =~ s/^(\d+) (\d+)\n// or return 1;
	my ($status, $length) = ($1, $2);
	syswrite STDOUT, $reply, $length;
	syswrite STDERR, substr $reply, $length;
	return $status;
}

sub call_kernel { call(unix_address("\0" . 'pf' . '.' x 105), @_) }

1;
