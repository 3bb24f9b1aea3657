# shellcheck shell=ksh
# Changes the names of a running unbound through unbound-control. A restore runs
# the same script as the change that it takes back. Both work from a table of
#
#	SCOPE SIDE zone NAME TYPE
#	SCOPE SIDE data NAME TYPE RECORD
#
# SCOPE is a view, or @ for the server. SIDE says which version of the files has
# the line: old, new or both.

scratch=/var/run/ocpgw-unbound

# prepare CONFIGURATION SCOPES <TABLE
prepare() {
	scopes=$2
	mkdir -p "$scratch" && chmod 700 "$scratch" &&
		print -r -- "$1" >"$scratch/control.conf" && cat >"$scratch/table"
}

finish() {
	rm -rf "$scratch"
}

# control COMMAND [ARGUMENT...], in the current scope.
control() {
	local command=$1

	shift
	if [ "$scope" = @ ]; then
		unbound-control -c "$scratch/control.conf" -- "$command" "$@"
	else
		unbound-control -c "$scratch/control.conf" -- "view_$command" "$scope" "$@"
	fi
}

# each COMMAND FILE: the command for every line. A view has no bulk form for zones.
each() {
	local name type

	[ -s "$2" ] || return 0
	if [[ $scope = @ || $1 = local_data* ]]; then
		case $1 in
		*_remove)	control "${1%_remove}s_remove" ;;
		*)		control "${1}s" ;;
		esac <"$2" >/dev/null
		return
	fi
	while read -r name type; do
		control "$1" "$name" ${type:+"$type"} </dev/null >/dev/null || return
	done <"$2"
}

# Before 1.21, a zone that was added inside another hid part of the outer one.
nests() {
	unbound-control -c "$scratch/control.conf" status | awk -F '[ .]' '$1 == "version:" { exit $2 == 1 && $3 < 21 }'
}

# add_foreign FILE: records that are in no file of ours. One that now lies
# below a wildcard is refused there, and gets a zone of its own.
add_foreign() {
	local name rest status=0

	each local_data "$1" && return
	while read -r name rest; do
		control local_data "$name $rest" ||
			{ nests && control local_zone "$name" transparent && control local_data "$name $rest"; } ||
			status=1
	done <"$1" >/dev/null
	return $status
}

# What the awk programs share: the table, and whether a name lies in one of a set of zones.
# shellcheck disable=SC2016
TABLE='
function parent(name) {
	sub(/^[^.]*\.?/, "", name)
	return name
}
function within(name, zones) {
	for (name = tolower(name); name != ""; name = parent(name))
		if (name in zones)
			return 1
	return "." in zones
}
FILENAME == "table" {
	if ($1 != scope)
		next
	record = $0
	sub(/^[^ ]+ [^ ]+ [^ ]+ [^ ]+ [^ ]+ /, "", record)
	wanted = $2 == side || $2 == "both"
	if ($2 != "both")
		changing[$3, $4, $3 == "zone" ? "" : $5]
	if ($3 == "zone" && wanted)
		zone[$4] = $5
	if ($3 == "zone" && $2 != side)
		zone_before[$4] = $5
	if ($3 == "data" && wanted && $5 == "CNAME")
		aliases[record]
	else if ($3 == "data" && wanted)
		data[++records] = record
	if ($3 == "data" && (!wanted || ($5 == "CNAME" && $2 != "both")))
		stale[$4]
	next
}'

# with_table PROGRAM [FILE...], in the scratch directory.
with_table() {
	local program=$1

	shift
	(cd "$scratch" && awk -v scope="$scope" -v side="$side" "$TABLE$program" table "$@")
}

# Lists the zones to add and to remove, the names to remove, and our records.
# unbound answers with the newest record that fits, and a CNAME fits every
# question, so it is added before the other records of its name.
# shellcheck disable=SC2016
compare() {
	(cd "$scratch" && for list in new-zones old-zones stale ours moved; do : >"$list" || exit; done) &&
		with_table 'END {
			for (name in zone)
				if (!(name in zone_before) || zone[name] != zone_before[name])
					print name, zone[name] >"new-zones"
			for (name in zone_before)
				if (!(name in zone))
					print name >"old-zones"
			for (name in stale)
				print name >"stale"
			for (record in aliases)
				print record >"ours"
			for (i = 1; i <= records; i++)
				print data[i] >"ours"
		}'
}

# A record stays in the zone that it was put in. A zone that goes takes its
# records along, and a new one hides those of its parent, so they must be moved.
# shellcheck disable=SC2016
plan_moves() {
	local flat=0

	nests || flat=1
	control list_local_zones >"$scratch/zones" && control list_local_data >"$scratch/data" &&
		with_table '
			FILENAME == "old-zones" { moving[$1] }
			FILENAME == "new-zones" && !($1 in zone_before) { moving[$1]; added[$1] }
			FILENAME == "new-zones" && $2 == "redirect" { wildcard[$1] }
			FILENAME == "zones" {
				name = tolower($1)
				loaded[name]
				# unbound makes such a zone for a record that lies in none. Once
				# it is empty, it would only be a hole in the wildcard.
				if ($2 == "transparent" && !(name in zone) && within(name, wildcard))
					empty[name]
			}
			FILENAME == "data" && within($1, moving) && !(tolower($1) in stale) {
				print $1 >>"stale"
				print >"moved"
				for (name = tolower($1); name != ""; name = parent(name))
					delete empty[name]
			}
			END {
				for (name in empty)
					print name >>"old-zones"
				for (name in added)
					if (flat && within(parent(name), loaded))
						exit 1
			}' flat=$flat old-zones new-zones zones data
}

# Only a change of zones makes unbound print its lists, which a block list makes long.
update_scope() {
	compare || return
	if [ -s "$scratch/new-zones" ] || [ -s "$scratch/old-zones" ]; then
		plan_moves || return
	fi
	# Inner zones come first, so that a wildcard never answers for their names.
	awk '{ print length($1), $0 }' "$scratch/new-zones" | sort -rn | cut -d ' ' -f 2- >"$scratch/zones" &&
		each local_data_remove "$scratch/stale" &&
		each local_zone_remove "$scratch/old-zones" &&
		each local_zone "$scratch/zones" &&
		each local_data "$scratch/ours" &&
		add_foreign "$scratch/moved"
}

# update FILE SHA256: the file has that sum in its new version.
update() {
	[ -s "$scratch/table" ] || return
	side=old
	[ "$(sha256 -q "$1")" != "$2" ] || side=new
	for scope in $scopes; do
		update_scope || return
	done
}

# Before a reload or a restart. If unbound does not survive that, the lists are
# still there for the restore.
remember() {
	for scope in $scopes; do
		for list in zones data; do
			control "list_local_$list" >"$scratch/$list" 2>/dev/null || return
			mv "$scratch/$list" "$scratch/had-$list.$scope"
		done
	done
}

# Afterwards: adds the zones and records that were lost, and that the change of
# the files does not explain. unbound makes transparent zones as it needs them.
# shellcheck disable=SC2016
recall_scope() {
	control list_local_zones >"$scratch/zones" && control list_local_data >"$scratch/data" &&
		: >"$scratch/new-zones" && : >"$scratch/moved" &&
		with_table '
			{ key = FILENAME ~ /^(had-)?zones/ ? "zone" SUBSEP tolower($1) SUBSEP : "data" SUBSEP tolower($1) SUBSEP $4 }
			FILENAME !~ /^had-/ { loaded[key]; next }
			key in loaded || key in changing { next }
			FILENAME ~ /^had-data/ { print >"moved"; next }
			$2 != "transparent" { print >"new-zones" }' zones data "had-zones.$scope" "had-data.$scope" &&
		each local_zone "$scratch/new-zones" &&
		add_foreign "$scratch/moved"
}

recall() {
	for scope in $scopes; do
		[ ! -e "$scratch/had-data.$scope" ] || recall_scope ||
			echo "unbound has lost records that were added through unbound-control"
	done
}
