# For each path: the file that holds its content; its mode, owner and group; and the content. Nothing if it is absent.
# A path that ends in "/." is a directory, and gets only its mode, owner and group.
my $mark = shift;

sub mode_and_owner {
	my (undef, undef, $mode, undef, $uid, $gid) = stat $_[0] or return;
	return sprintf "%o %s %s\n", $mode & 0777, getpwuid($uid) // $uid, getgrgid($gid) // $gid;
}

# These two return the reason if there is no answer.
sub directory {
	my ($path) = @_;
	return "" if !-e $path;
	print mode_and_owner("$path/.") // return "$!";
	return "";
}

sub file {
	my ($path) = @_;
	my $is_link = -l $path;
	return "" if !$is_link && !-e $path;
	my $attributes = mode_and_owner($path) // return "$!";
	-f _ or return "it is not a regular file";
	open(my $file, "<", $path) or return "$!";
	my $content = do { local $/; <$file> };
	close $file or return "$!";
	require Cwd if $is_link;
	print $is_link ? Cwd::abs_path($path) : $path, "\n", $attributes, $content;
	return "";
}

for my $path (@ARGV) {
	my $reason = $path =~ m,^(.*)/\.\z,s ? directory("$1") : file($path);
	print "$mark $reason\n";
}
