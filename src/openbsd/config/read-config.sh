#!/bin/sh
# Prints the configuration files that ours must fit around, and all that they include, with one process.
#
# A record is \001, a heading, a newline and a text. Within it \001 is written \002A, and \002 is \002B.
#	READER PATH	the file
#	glob PATTERN	the files that an include of unbound.conf stands for
#	unreadable PATH	the reason
#	oversize PATH	the limit that the files together pass with this one, in MB
#
# It is perl because awk ends a string at a NUL byte.

# shellcheck disable=SC2016
perl -e '
my $LIMIT_MB = 64;
my $room = $LIMIT_MB << 20;
my $directory = "/var/unbound/etc";
my %seen;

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
		exit;
	} else {
		return $text;
	}
	return undef;
}

sub show {
	my ($path, $reader) = @_;
	return if $seen{$path}++ || index($path, "/etc/ocpgw/") == 0 || $path eq "/var/unbound/etc/ocpgw.conf";
	# rpki-client writes tens of megabytes of routes here, for bgpd.conf to include.
	return if index($path, "/var/db/rpki-client/") == 0;
	my $text = text_of($path) // return;
	$text =~ s/(pass|key|psk)[ \t]+("[^"\n]*"|\047[^\047\n]*\047|[^ \t\n]+)/(secret)/g if $reader eq "interfaces";
	$text =~ s/\b(password|key)[ \t]+("[^"\n]*"|\S+)/(secret)/g if $reader eq "bgpd";
	record("$reader $path", $text);
	follow_pf($text, $reader) if $reader =~ /^(pf|relayd|bgpd)$/;
	follow_unbound($text) if $reader eq "unbound";
	follow_rc($text) if $reader eq "rc";
}

# relayd.conf and bgpd.conf have the same syntax.
sub follow_pf {
	my ($text, $reader) = @_;
	$text =~ s/\\\n//g;
	my $name = qr/"[^"\n]*"|\047[^\047\n]*\047|[^\s#\$]+/;
	my $include = qr/include\b[ \t]*+(?!=)($name)|load[ \t]+anchor[ \t]*$name[ \t]*from[ \t]*($name)/;
	# A macro can name the file, in two sets of quotes.
	my $macro = qr/\w+[ \t]*=[ \t]*["\047]\\?["\047](.*?)\\?["\047]{2}/;
	while ($text =~ /^[ \t]*(?:$include|$macro)/mg) {
		my ($path, $is_guess) = ($1 // $2 // $3, defined $3);
		$path =~ s/^["\047](.*).$/$1/;
		$path =~ s,^(?!/),/,;
		show($path, $reader) if !$is_guess || -f $path;
	}
}

# unbound pays no heed to line ends. A relative name starts from the last "directory:".
sub follow_unbound {
	my ($text) = @_;
	return if $text !~ /include(?:-toplevel)?:|directory:/;
	my $quoted = qr/"[^"\n]*"|\047[^\047\n]*\047/;
	while ($text =~ /\#.*|$quoted|(?<![\w-])(include(?:-toplevel)?|directory):\s*($quoted|\S+)/g) {
		my ($keyword, $name) = ($1 // next, $2);
		$name =~ s/^["\047](.*).$/$1/;
		if ($keyword eq "directory") {
			$directory = $name if $name =~ m,^/,;
			next;
		}
		my @paths = $name =~ m,^/, ? $name : "$directory/$name";
		if ($name =~ /[*?[{]/) {
			require File::Glob;
			@paths = grep { -f } File::Glob::bsd_glob($paths[0]);
		}
		record("glob " . ($name =~ m,^/, ? $name : "/var/unbound/etc/$name"), join "\n", @paths);
		show($_, "unbound") for @paths;
	}
}

sub follow_rc {
	my @paths = $_[0] =~ /^\s*dhcpd_flags\s*=[^#\n]*?(?<![^\s="\047])-[dfnv]*c\s*["\047]?([^\s"\047#]+)/mg;
	show($paths[-1] =~ s,^(?!/),/,r, "dhcpd") if @paths;
}

show("/etc/pf.conf", "pf");
show("/etc/relayd.conf", "relayd");
show("/var/unbound/etc/unbound.conf", "unbound");
show("/etc/bgpd.conf", "bgpd");
show("/etc/dhcpd.conf", "dhcpd");
show("/etc/rc.conf.local", "rc");
show("/etc/sysctl.conf", "rc");
show("/etc/resolv.conf", "resolver");
show($_, "interfaces") for @ARGV;
' /etc/hostname.*[0-9] /etc/hostname.*:?[a-f]
