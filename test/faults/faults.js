// The harm that the sweep does while a run waits at a trap.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

/** Long enough for the revert timers of both gateways to run out. */
const outlast = (timer) => sleep((timer + 7) * 1000);

// In each fault, `strike` does the harm and lets the run go on. If the harm lasts until the run has ended, it
// returns a way to lift it. `before` is shell that runs ahead of the tool, in the same process. `statuses` are
// the exit statuses that the tool may give, where they are not the usual ones.

/** What happens to the gateway, or on the way to it. */
export const GATEWAY_FAULTS = {
  'the command fails': { strike: ({ trap }) => trap.release('fail').then(() => undefined) },
  'the connection resets': {
    async strike({ lab, gateway, trap }) {
      await lab.link(gateway, 'reset');
      await trap.release();
      await sleep(500);
      await lab.link(gateway, 'restore');
    },
  },
  'the link goes silent': {
    async strike({ lab, gateway, trap, lasting, timer }) {
      await lab.link(gateway, 'silent');
      await trap.release();
      if (lasting) return () => lab.link(gateway, 'restore');
      await outlast(timer);
      await lab.link(gateway, 'restore');
    },
  },
  'the controller is killed': signal('SIGKILL', ['SIGKILL']),
  'the gateway reboots': {
    async strike({ lab, gateway }) {
      await lab.reboot(gateway);
      // The half-made change must boot by itself, before rc.local restores it.
      const [booted] = (await lab.console(gateway)).split('ocpgw-provision:');
      assert.doesNotMatch(booted, /pfctl:|ifconfig:|syntax error|\(failed\)/);
    },
  },
  'the disk fills': {
    async strike({ lab, gateway, trap }) {
      await lab.fillDisk(gateway);
      await trap.release();
      return () => lab.freeDisk(gateway);
    },
  },
};

function signal(name, statuses = [0, 130]) {
  return {
    statuses,
    async strike({ run, trap }) {
      await run.kill(name);
      await trap.release();
    },
  };
}

/** What happens to the tool, on the operator's machine. */
export const TOOL_FAULTS = {
  SIGINT: signal('SIGINT'),
  SIGTERM: signal('SIGTERM'),
  SIGHUP: signal('SIGHUP'),
  SIGQUIT: { ...signal('SIGQUIT', ['SIGQUIT']), before: 'ulimit -c 0' },
  'the tool is suspended': {
    async strike({ run, trap, timer }) {
      await run.kill('SIGSTOP');
      await trap.release();
      await outlast(timer);
      await run.kill('SIGCONT');
    },
  },
  'the output pipe closes': {
    statuses: [0],
    before: 'rm -f pipe; mkfifo pipe; cat pipe & echo $! >reader; exec >pipe 2>&1',
    async strike({ lab, trap }) {
      await lab.sh('operator', 'kill $(cat reader)');
      await trap.release();
    },
  },
  "the operator's disk fills": {
    before:
      'mkdir -p disk; mount -t tmpfs -o size=1m disk disk; export TMPDIR=$PWD/disk; exec >>disk/output 2>&1',
    async strike({ lab, trap }) {
      await lab.on('operator', 'cat /dev/zero >>disk/output');
      await trap.release();
      return () => lab.sh('operator', 'umount -l disk');
    },
  },
};

export const FAULTS = { ...GATEWAY_FAULTS, ...TOOL_FAULTS };
