# shellcheck shell=ksh
# On a new system the trust anchor does not exist until unbound is first started,
# and unbound-checkconf fails without it. Then check a copy that does not name it.
key=/var/unbound/db/root.key
if [ -e $key ]; then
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
		local ($/, $_);
		$_ = <$file>;
		s/^[^#\n]*?\Kauto-trust-anchor-file:\s*\S+//mg;
		s/^[^#\n]*?\Kinclude(?:-toplevel)?:\s*("[^"]*"|\S+)/join "\n", map text($_), glob $1/mge;
		return $_;
	}
	print text(@ARGV);
' "$1" >"$1.unanchored"
unbound-checkconf "$1.unanchored"
