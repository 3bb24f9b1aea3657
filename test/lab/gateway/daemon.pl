# What the stand-in daemons that are written in perl share.
package Daemon;
use strict;
use warnings;

# Goes into the background, under the name and the command line by which pgrep and rc.d know the real one.
sub detach {
	my ($name, @arguments) = @_;
	$0 = join ' ', "/usr/sbin/$name", @arguments;
	open my $comm, '>', '/proc/self/comm' or die "$name: $!\n";
	syswrite $comm, $name;
	exit 0 if fork // die "$name: $!\n";
	setpgrp;
	open $_, '+<', '/dev/null' for \*STDIN, \*STDOUT, \*STDERR;
}

# A line in the daemon log, as syslogd writes it.
sub note {
	my ($name, $text) = @_;
	open my $log, '>>', '/var/log/daemon' or return;
	printf $log "%s %s[%d]: %s\n", substr(localtime, 4, 15), $name, $$, $text;
}

1;
