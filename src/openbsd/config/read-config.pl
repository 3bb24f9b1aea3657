# Prints configuration files that ours must fit around, and all that they include. Each argument is a feature's calls of show().
#
# A record is \001, a heading, a newline and a text. Within it \001 is written \002A, and \002 is \002B.
#	READER PATH	the file
#	glob PATTERN	the files that an include stands for
#	unreadable PATH	the reason
#	oversize PATH	the limit that the files together pass with this one, in MB
#
# It is perl because awk ends a string at a NUL byte.
my $LIMIT_MB = 64;
my $mark = shift;
my ($room, %seen);

sub record {
	my $record = "$_[0]\n$_[1]";
	$record =~ s/\002/\002B/g;
	$record =~ s/\001/\002A/g;
	print "\001", $record;
}

# Undefined for a file that does not exist, or of which a record tells what is wrong.
sub text_of {
	my ($path) = @_;
	my ($file, $text);
	if (-p $path) {
		record("unreadable $path", "it is a named pipe");
	} elsif (!open($file, "<", $path)) {
		my $reason = "$!";
		record("unreadable $path", $reason) if -l $path || $reason !~ /^(No such file|Not a dir)/;
	} elsif (!defined read($file, $text, -f $file && -s _ <= $room ? 1 + -s _ : $room + 1)) {
		record("unreadable $path", "$!");
	} elsif (($room -= length $text) < 0) {
		record("oversize $path", $LIMIT_MB);
		last CALLS;
	} else {
		return $text;
	}
	return undef;
}

# FOLLOW gets the text, to show what it includes. What matches SECRET stays on the gateway.
sub show {
	my ($path, $reader, $follow, $secret) = @_;
	return if $seen{$path}++ || index($path, "/etc/ocpgw/") == 0 || $path =~ m,/ocpgw\.conf$,;
	# rpki-client writes tens of megabytes of routes here, for a routing daemon to include.
	return if index($path, "/var/db/rpki-client/") == 0;
	my $text = text_of($path) // return;
	$text =~ s/$secret/(secret)/g if $secret;
	record("$reader $path", $text);
	$follow->($text, $reader, $secret) if $follow;
}

# For pf.conf, and for the daemons that share its syntax.
sub follow_pf {
	my ($text, $reader, $secret) = @_;
	$text =~ s/\\\n//g;
	my $name = qr/"[^"\n]*"|\047[^\047\n]*\047|[^\s#\$]+/;
	my $include = qr/include\b[ \t]*+(?!=)($name)|load[ \t]+anchor[ \t]*$name[ \t]*from[ \t]*($name)/;
	# A macro can name the file, in two sets of quotes.
	my $macro = qr/\w+[ \t]*=[ \t]*["\047]\\?["\047](.*?)\\?["\047]{2}/;
	while ($text =~ /^[ \t]*(?:$include|$macro)/mg) {
		my ($path, $is_guess) = ($1 // $2 // $3, defined $3);
		$path =~ s/^["\047](.*).$/$1/;
		$path =~ s,^(?!/),/,;
		show($path, $reader, \&follow_pf, $secret) if !$is_guess || -f $path;
	}
}

for my $calls (@ARGV) {
	($room, %seen) = ($LIMIT_MB << 20);
	CALLS: { eval "$calls\n1" or die $@ }
	print "$mark\n";
}
