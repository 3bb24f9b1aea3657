# dhcpd.conf(5) as OpenBSD's dhcpd reads it. It stops at the first error, where dhcpd goes on to report more.
package Conf;
use strict;
use warnings;
use Socket qw(inet_aton);

# The code of each option that the lab models, and the form of its value.
my %OPTIONS = (
	'subnet-mask' => [1, 'address'], 'routers' => [3, 'addresses'], 'domain-name-servers' => [6, 'addresses'],
	'host-name' => [12, 'bytes'], 'domain-name' => [15, 'text'], 'root-path' => [17, 'text'],
	'interface-mtu' => [26, 'short'], 'broadcast-address' => [28, 'address'], 'ntp-servers' => [42, 'addresses'],
	'dhcp-client-identifier' => [61, 'bytes'], 'tftp-server-name' => [66, 'text'], 'bootfile-name' => [67, 'text'],
	'domain-search' => [119, 'domains'],
);
my %KEYWORDS = map { $_ => 1 } qw(abandoned allow always-reply-rfc1048 authoritative boot-unknown-clients booting
    bootp class client-hostname default-lease-time deny domain dynamic-bootp echo-client-id ends ethernet filename
    fixed-address get-lease-hostnames group hardware host hostname lease max-lease-time netmask next-server not option
    range server-identifier server-name shared-network starts subnet timeout timestamp uid unknown-clients
    use-host-decl-names user-class vendor-class);

my (@tokens, $line, $config);

sub fail { die "line $line: $_[0]\n" }
sub peek { @tokens ? $tokens[0][0] : '' }

sub take {
	fail('unexpected end of file') unless @tokens;
	(my $token, $line) = @{shift @tokens};
	return $token;
}

sub accept_word { lc peek() eq $_[0] and take() }
sub expect { lc take() eq $_[0] or fail($_[1]) }
sub string { take() =~ /^"(.*)"\z/s ? $1 : fail($_[0]) }
sub number { take() =~ /^(\d+)\z/ ? $1 : fail('expecting number.') }
sub boolean { take() =~ /^(?:(true|on)|false|off)\z/i ? defined $1 : fail('boolean value (true/false/on/off) expected') }

sub separated {
	my ($separator, $item) = @_;
	my @items = $item->();
	push @items, $item->() while accept_word($separator);
	return @items;
}

sub name { join '.', separated('.', sub { take() =~ /^([a-z\d][\w-]*)\z/i ? $1 : fail('expecting an identifier in hostname') }) }
sub hexadecimal { pack 'C*', separated(':', sub { take() =~ /^([\da-f]+)\z/i ? hex($1) & 255 : fail('expecting numeric value.') }) }

sub quad {
	my @bytes = separated('.', \&number);
	fail('too few numbers.') if @bytes != 4;
	return pack 'C4', map { $_ & 255 } @bytes;
}

sub address { peek() =~ /^\d+\z/ ? quad() : inet_aton(name()) // fail('expecting IP address or hostname') }

my %FORMS = (
	address => \&address,
	addresses => sub { join '', separated(',', \&address) },
	text => sub { peek() =~ /^"/ ? string() : take() =~ /^([a-z\d][\w-]*)\z/i ? $1 : fail('expecting string.') },
	bytes => sub { peek() =~ /^[\da-f]+\z/i ? hexadecimal() : string('expecting string or hexadecimal data.') },
	short => sub { pack 'n', number() },
	domains => sub { join '', separated(',', sub { pack('(C/a)*', split /\./, string('string expected')) . "\0" }) },
);

# A scope starts as a copy of the one around it, so what comes later in that one does not reach it.
sub inner { my ($outer, $kind) = @_; return { %$outer, kind => $kind, options => { %{$outer->{options}} } } }

sub only_in { grep { $_ eq $_[0]{kind} } @{$_[1]} or fail("$_[2] not allowed here.") }

sub body {
	my ($scope) = @_;
	expect('{', 'expecting left brace.');
	my $declared;
	$declared = statement($scope, $declared) until accept_word('}');
	return $scope;
}

sub subnet {
	my ($scope) = @_;
	only_in($scope, [qw(root group shared-network)], 'subnet declarations');
	my $subnet = inner($scope, 'subnet');
	my $net = quad();
	expect('netmask', 'Expecting netmask');
	$subnet->{mask} = quad();
	$subnet->{net} = $net & $subnet->{mask};
	$subnet->{ranges} = [];
	push @{$subnet->{siblings} //= []}, $subnet;
	push @{$config->{subnets}}, body($subnet);
}

sub range {
	my ($subnet) = @_;
	only_in($subnet, ['subnet'], 'range declaration');
	accept_word('dynamic-bootp');
	my @ends = quad();
	push @ends, peek() eq ';' ? $ends[0] : quad();
	expect(';', 'semicolon expected.');
	($_ & $subnet->{mask}) eq $subnet->{net} or fail('Address range not on net') for @ends;
	push @{$subnet->{ranges}}, [map { unpack 'N' } sort @ends];
}

sub permit {
	my ($scope, $allowed) = @_;
	take() =~ /^(bootp|booting|dynamic-bootp|unknown-clients)\z/i or fail('expecting allow/deny key');
	$scope->{lc $1} = $allowed;
}

sub authority {
	fail('authority makes no sense here.') if $_[0]{kind} eq 'host';
	$_[0]{authoritative} = $_[1];
}

my %PARAMETERS = (
	'option' => sub {
		my $name = take();
		my ($code, $form) = @{$OPTIONS{$name} // fail("no option named $name in the lab")};
		$_[0]{options}{$code} = $FORMS{$form}->();
	},
	'hardware' => sub {
		only_in($_[0], ['host'], 'hardware address parameter');
		expect('ethernet', 'expecting a network hardware type');
		length($_[0]{mac} = hexadecimal()) == 6 or fail('too few numbers.');
	},
	'fixed-address' => sub { only_in($_[0], ['host'], 'fixed-address parameter'); $_[0]{fixed} = [separated(',', \&address)] },
	'filename' => sub { $_[0]{filename} = string('filename must be a string') },
	'server-name' => sub { string('filename must be a string') },
	'next-server' => sub { $_[0]{next_server} = address() },
	'server-identifier' => sub { $_[0]{options}{54} = address() },
	'default-lease-time' => sub { $_[0]{lease} = number() },
	'max-lease-time' => sub { $_[0]{max_lease} = number() },
	'use-host-decl-names' => sub { only_in($_[0], [qw(root group shared-network subnet)], 'use-host-decl-names'); $_[0]{use_names} = boolean() },
	'allow' => sub { permit($_[0], 1) },
	'deny' => sub { permit($_[0], 0) },
	'authoritative' => sub { authority($_[0], 1) },
	'not' => sub { expect('authoritative', 'expecting assertion'); authority($_[0], 0) },
);

# Returns whether the scope has had a declaration, after which it takes no parameter.
sub statement {
	my ($scope, $declared) = @_;
	my $word = lc take();
	if ($word eq 'host' || $word eq 'group') {
		fail('host declarations not allowed here.') if $scope->{kind} eq 'host';
		my $inner = inner($scope, $word);
		my $name = $word eq 'host' && name();
		body($inner);
		$inner->{options}{12} //= $name if $name && $inner->{use_names};
		push @{$config->{hosts}}, $inner if $word eq 'host';
		return 1;
	}
	if ($word eq 'shared-network') {
		only_in($scope, [qw(root group)], 'shared-network parameters');
		peek() =~ /^"/ ? take() : name();
		@{body({ %{inner($scope, $word)}, siblings => [] })->{siblings}} or fail('empty shared-network decl');
		return 1;
	}
	if ($word eq 'range') {
		range($scope);
		return $declared;
	}
	if ($word eq 'subnet') {
		subnet($scope);
		# Within a shared network dhcpd counts a subnet as a parameter.
		return 1 unless $scope->{siblings};
	} else {
		fail("$word is not modelled in the lab") if $KEYWORDS{$word} && !$PARAMETERS{$word};
		($PARAMETERS{$word} // fail('expecting a parameter or declaration.'))->($scope);
		expect(';', 'semicolon expected.');
	}
	fail('parameters not allowed after first declaration.') if $declared;
	return 0;
}

# The subnets and the hosts, in the order of the file. Dies with "line N: CAUSE".
sub parse {
	my ($text) = @_;
	($line, $config, @tokens) = (1, { subnets => [], hosts => [] });
	while ($text =~ /("[^"]*"|#.*|[a-z\d-][\w-]*|\S|\n)/gia) {
		my $token = $1;
		push @tokens, [$token, $line] if $token !~ /^[#\n]/;
		$line += $token =~ tr/\n//;
	}
	my $root = { kind => 'root', options => {}, lease => 43200, max_lease => 86400,
	    authoritative => 1, booting => 1, 'unknown-clients' => 1 };
	my $declared;
	$declared = statement($root, $declared) while @tokens;
	return $config;
}

1;
