my $directory = "/var/unbound/etc";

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
		show($_, "unbound", \&follow_unbound) for @paths;
	}
}

show("$directory/unbound.conf", "unbound", \&follow_unbound);
