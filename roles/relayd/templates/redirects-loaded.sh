# shellcheck shell=ksh
# Fails if a running relayd does not know one of our redirects, or takes it for
# active while pf has no rule for it.
if [ -f /etc/ocpgw/relayd.conf ] && redirects=$(relayctl show redirects 2>/dev/null); then
	{ print -r -- "$redirects"; pfctl -a 'relayd/*' -sr 2>/dev/null; } | awk '
		NR == FNR { if (/^redirect "/) { gsub(/"/, ""); lost[$2] }; next }
		$2 == "redirect" && $4 != "active" { delete lost[$3] }
		$2 == "redirect" { known[$3] }
		$1 == "anchor" { gsub(/"/, ""); anchor = $2 }
		/ rdr-to / && anchor in known { delete lost[anchor] }
		END { for (name in lost) exit 1 }
	' /etc/ocpgw/relayd.conf -
fi
