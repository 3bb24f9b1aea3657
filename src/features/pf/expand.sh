# shellcheck shell=ksh
# Prints the owner's rules as pfctl expands them. pfctl does not say which line a rule came from, so it is given a copy
# with a marker, `match label "ocpgw FILE LINE"`, above each rule. A comment, `# file FILE PATH`, names each file.

cd / || exit 1

marked=$(LC_ALL=C awk '
function unquoted(text) {
	sub(/[ \t]*#.*/, "", text)
	gsub(/["\047\\]|^[ \t]+|[ \t\r]+$/, "", text)
	return text
}

function path_of(text) {
	text = unquoted(text)
	if (text ~ /^\$/)
		text = macros[substr(text, 2)]
	return text ~ /^\// ? text : "/" text
}

# How many more lists the line opens than it closes. The braces of an anchor hold rules, and do not count.
function lists_opened(text) {
	gsub(/"[^"]*"|\047[^\047]*\047/, "", text)
	sub(/[ \t]*#.*/, "", text)
	if (text ~ /^[ \t]*anchor/)
		sub(/[{][ \t]*$/, "", text)
	return gsub(/[{]/, "", text) - gsub(/[}]/, "", text)
}

function mark(path,	file, line, first, text, more, status, lists, name) {
	if (path ~ /^\/etc\/ocpgw\//)
		return
	if (reading[path]++) {
		print "a file includes itself"
		return
	}
	file = ++files
	print "# file " file " " path
	while ((status = (getline text <path)) > 0) {
		first = ++line
		# A table can go on for more lines than awk joins in a minute. It needs no marker.
		while (text ~ /\\$/ && (getline more <path) > 0) {
			if (length(text) > 1000 && (lists > 0 || text ~ /^[ \t]*table[ \t<]/)) {
				print text
				lists += lists_opened(text)
				text = ""
			}
			text = substr(text, 1, length(text) - 1) more
			line++
		}
		if (text ~ /^[ \t]*[A-Za-z0-9_]+[ \t]*=/) {
			name = unquoted(substr(text, 1, index(text, "=") - 1))
			macros[name] = unquoted(substr(text, index(text, "=") + 1))
		} else if (sub(/^[ \t]*load[ \t]+anchor[^#]*[ \t"]from[ \t]*/, "", text)) {
			loaded[++loads] = path_of(text)
			continue
		} else if (text ~ /^[ \t]*include[ \t"\047]/) {
			sub(/include/, "", text)
			mark(path_of(text))
			continue
		} else if (lists <= 0 && text ~ /^[ \t]*(pass|block|match|anchor|antispoof|\$)/) {
			print "match label \"ocpgw " file " " first "\""
		}
		print text
		lists = (lists > 0 ? lists : 0) + lists_opened(text)
	}
	if (status < 0)
		print "a file cannot be read"
	close(path)
	reading[path] = 0
}

BEGIN {
	mark("/etc/pf.conf")
	for (i = 1; i <= loads; i++)
		if (!done[loaded[i]]++)
			mark(loaded[i])
}') || exit 1

# printf is not built into ksh, and a large pf.conf would not fit in its arguments.
if ! rules=$(print -r -- "$marked" | pfctl -o none -nvf - 2>/dev/null); then
	# This names the real file and line.
	pfctl -nf /etc/pf.conf >&2
	exit 1
fi
print -r -- "$marked" | grep '^# file [0-9]* /'
print -r -- "$rules"

# pfctl does not print what a table has from a file or was given since. Ask the kernel about each table that an inbound
# rule has as its destination. A block list can be huge, so keep only the entries that could hold a local address.
case $rules in *'<'*) ;; *) exit 0 ;; esac
tables=$(print -r -- "$rules" | awk '
	/^ *(block|pass|match) / && !/ out / && match($0, / to (! )?<[^>]*>/) {
		name = substr($0, RSTART, RLENGTH - 1)
		sub(/.*</, "", name)
		if (!seen[name]++)
			print name
	}')
[ -n "$tables" ] || exit 0
near=$(ifconfig -A | awk '$1 ~ /^inet/ { sub(/[.:].*/, "", $2); printf "^ *!?%s[.:]|", $2 }')
print -r -- "$tables" | while read -r table; do
	entries=$(pfctl -t "$table" -T show 2>/dev/null </dev/null | grep -E "$near/1?[0-9]( |\$)" | tr '\n' ' ')
	print -r -- "table <$table> { $entries }"
done
