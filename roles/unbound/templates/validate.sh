# shellcheck shell=ksh
# On a new system the trust anchor does not exist until unbound is first started,
# and unbound-checkconf fails without it. Then check a copy that does not name it.
# An empty one, as a full disk leaves it, is fetched again before unbound starts.
key=/var/unbound/db/root.key
if [ -s $key ]; then
	exec unbound-checkconf "$1"
fi

# This parses every file, so a syntax error is still told with its own file and line.
anchors=$(unbound-checkconf -f -o auto-trust-anchor-file "$1")
if [ "$anchors" != $key ]; then
	exec unbound-checkconf "$1"
fi

# Any included file may be the one that names it, so the copy holds their text.
cd "$(unbound-checkconf -o directory "$1")" || exit
# shellcheck disable=SC2016
perl -e '
	sub text {
		open(my $file, "<", $_[0]) or die "$_[0]: $!\n";
		my $text = do { local $/; <$file> };
		# Comments and quoted text stay as they are.
		$text =~ s{(\#.*|"[^"\n]*")|auto-trust-anchor-file:\s*\S+|include(?:-toplevel)?:\s*("[^"]*"|\S+)}
		    {defined $2 ? join("\n", map text($_), glob $2) : $1 // ""}ge;
		return $text;
	}
	print text(@ARGV);
' "$1" >"$1.unanchored"
unbound-checkconf "$1.unanchored"
