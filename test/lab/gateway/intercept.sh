# shellcheck shell=ksh
# What a script given to lab.intercept() can use, beside $REAL.

# A folder that neither a reboot nor a full disk touches.
SCRATCH=/lab-node/scratch

# The lab command: `lab reboot gw1`, `lab link gw1 silent`.
lab() {
	/lab/gateway/bin/kernel-call lab "$@"
}

# Prints how often it has been called with this name, counting this call.
count() {
	echo >>"$SCRATCH/count-$1"
	/lab-node/bin/wc -l <"$SCRATCH/count-$1"
}
