#!/bin/sh
# ssh runs this as SSH_ASKPASS. It hands the question to askpass.ts over a socket, and prints the answer.

# A notice needs no answer, and a request for permission is refused.
[ -z "$SSH_ASKPASS_PROMPT" ] || exit 1

exec "$OCPGW_NODE" -e '
require("node:net").connect(process.env.OCPGW_ASKPASS).end(process.argv[1]).pipe(process.stdout)
' -- "$1"
