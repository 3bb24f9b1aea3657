# For each path: the file that holds its content; its mode, owner and group; and the content. Nothing if it is absent.
my $mark = shift;

# Returns the reason if the file cannot be read.
sub show {
	my ($path) = @_;
	my $is_link = -l $path;
	return "" if !$is_link && !-e $path;
	my (undef, undef, $mode, undef, $uid, $gid) = stat $path or return "$!";
	-f _ or return "it is not a regular file";
	open(my $file, "<", $path) or return "$!";
	my $content = do { local $/; <$file> };
	close $file or return "$!";
	require Cwd if $is_link;
	print $is_link ? Cwd::abs_path($path) : $path, "\n";
	printf "%o %s %s\n", $mode & 0777, getpwuid($uid) // $uid, getgrgid($gid) // $gid;
	print $content;
	return "";
}

for my $path (@ARGV) {
	my $reason = show($path);
	print "$mark $reason\n";
}
