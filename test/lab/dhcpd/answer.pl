# What OpenBSD's dhcpd answers to a DHCPDISCOVER or a DHCPREQUEST. Dynamic leases last until it is restarted.
package Answer;
use strict;
use warnings;
use List::Util qw(first min);
use Socket qw(inet_ntoa);

my $BOOTP = 'C4 a4 n n a4 a4 a4 a4 a16 Z64 Z128 a4';
my $COOKIE = "\x63\x82\x53\x63";
my $NONE = "\0" x 4;
my ($DISCOVER, $OFFER, $REQUEST, $ACK, $NAK) = (1, 2, 3, 5, 6);
my %leased;

sub holds { ($_[1] & $_[0]{mask}) eq $_[0]{net} }

# The narrowest, and of equals the last: a second declaration hides the first.
sub subnet_of {
	my ($subnets, $address) = @_;
	return first { holds($_, $address) } sort { $b->{mask} cmp $a->{mask} } reverse @$subnets;
}

sub decode {
	my %request;
	(@request{qw(op htype hlen hops xid secs flags ciaddr yiaddr siaddr giaddr chaddr sname file cookie)}, my $rest) =
	    unpack "$BOOTP a*", $_[0];
	while ($rest =~ s/^\0*([^\0\xff])(?=.)//s) {
		my $code = ord $1;
		($request{options}{$code}, $rest) = unpack 'C/a a*', $rest;
	}
	$request{mac} = substr $request{chaddr}, 0, 6;
	return $request{op} == 1 && $request{cookie} eq $COOKIE && $request{options}{53} ? \%request : undef;
}

# The first host of the client's that has an address on this network.
sub reservation {
	my ($config, $request, $siblings) = @_;
	my $id = $request->{options}{61};
	my @hosts = @{$config->{hosts}};
	for my $host ((grep { defined $id && ($_->{options}{61} // '') eq $id } @hosts),
	    grep { ($_->{mac} // '') eq $request->{mac} } @hosts) {
		my $address = first { subnet_of($siblings, $_) } @{$host->{fixed} // []};
		return ($address, $host) if $address;
	}
	return;
}

# A fixed address is not taken out of a range.
sub from_range {
	my ($request, $siblings) = @_;
	my @pool = map { pack 'N', $_ } map { $_->[0] .. $_->[1] } map { @{$_->{ranges}} } @$siblings;
	my $address = (first { ($leased{$_} // '') eq $request->{mac} } @pool) // first { !$leased{$_} } @pool;
	$leased{$address} = $request->{mac} if $address;
	return $address;
}

sub encode {
	my ($request, $address, $next_server, $file, %options) = @_;
	my $packet = pack($BOOTP, 2, 1, 6, @$request{qw(hops xid secs flags ciaddr)}, $address, $next_server,
	    @$request{qw(giaddr chaddr)}, '', $file, $COOKIE) .
	    join('', map { pack 'C C/a', $_, $options{$_} } 53, grep { $_ != 53 } sort { $a <=> $b } keys %options) . "\xff";
	return length $packet < 300 ? pack('a300', $packet) : $packet;
}

# Returns the reply and the address that it gives, or nothing. LOG gets dhcpd's own lines.
sub to {
	my ($config, $interface, $request, $log) = @_;
	my $type = ord $request->{options}{53};
	return if $type != $DISCOVER && $type != $REQUEST;
	my $relayed = $request->{giaddr} ne $NONE;
	my $client = sprintf '%s via %s', join(':', unpack '(H2)6', $request->{mac}),
	    $relayed ? inet_ntoa($request->{giaddr}) : $interface->{name};
	my $home = ($relayed ? subnet_of($config->{subnets}, $request->{giaddr}) : $interface->{subnet}) // return;
	my $wanted = $request->{options}{50} // $request->{ciaddr};
	$log->($type == $DISCOVER ? "DHCPDISCOVER from $client" : 'DHCPREQUEST for ' . inet_ntoa($wanted) . " from $client");

	my ($address, $host) = reservation($config, $request, $home->{siblings});
	my $is_foreign = !subnet_of($home->{siblings}, $wanted);
	if ($type == $REQUEST && ($is_foreign ? $home->{authoritative} : $host && $address ne $wanted)) {
		$log->('DHCPNAK on ' . inet_ntoa($wanted) . " to $client");
		return (encode($request, $NONE, $NONE, '', 53 => chr $NAK, 54 => $interface->{address}), $NONE);
	}
	$address //= from_range($request, $home->{siblings});
	$log->('no free leases on subnet ' . inet_ntoa($home->{net})) if !$address && $type == $DISCOVER;
	return if !$address || $type == $REQUEST && $address ne $wanted;
	my $subnet = subnet_of($home->{siblings}, $address);
	return unless $host ? $host->{booting} : $subnet->{'unknown-clients'};

	my $scope = $host // $subnet;
	my %options = (1 => $subnet->{mask}, 54 => $interface->{address}, %{$subnet->{options}}, %{$scope->{options}},
	    51 => pack('N', min @$scope{qw(lease max_lease)}), 53 => chr($type == $DISCOVER ? $OFFER : $ACK));
	return if ($request->{options}{54} // $options{54}) ne $options{54};
	$log->(($type == $DISCOVER ? 'DHCPOFFER' : 'DHCPACK') . ' on ' . inet_ntoa($address) . " to $client");
	my $next_server = $scope->{next_server} // $subnet->{next_server} // $interface->{address};
	return (encode($request, $address, $next_server, $scope->{filename} // $subnet->{filename} // '', %options), $address);
}

1;
