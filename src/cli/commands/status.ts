import { setTimeout as sleep } from 'node:timers/promises';
import { readInventory } from '../../inventory/read.ts';
import { withFlagVars } from '../../inventory/vars.ts';
import { Refusal } from '../../lib/errors.ts';
import { loadPlay, type PlayOptions } from '../../operations/apply/play.ts';
import { chosenGateways } from '../../operations/gateways/limit.ts';
import { OptionalSession, problemsOf } from '../../operations/gateways/links.ts';
import { connector } from '../../operations/gateways/sessions.ts';
import { documentOf } from '../../operations/status/document.ts';
import { formatMetrics } from '../../operations/status/metrics.ts';
import { readStatus } from '../../operations/status/status.ts';
import type { Status } from '../../operations/status/types.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { type ConnectFlags, reachFor } from '../gateways.ts';
import { paint, plural, print } from '../output.ts';
import { formatStatus } from '../status-view.ts';

interface Flags extends ConnectFlags, PlayOptions {
  format?: string;
  watch?: boolean;
  interval?: number;
}

type Format = (status: Status) => string;

const DEFAULT_INTERVAL = 3;
// The alternate screen, without a cursor and without wrapping; and back.
const [ENTER, LEAVE] = ['\x1b[?1049h\x1b[?25l\x1b[?7l', '\x1b[?7h\x1b[?25h\x1b[?1049l'];

function formatOf({ json, format = json ? 'json' : 'text', watch }: Flags): Format {
  if (json && format !== 'json')
    throw new Refusal({ cause: `--json and --format ${format} exclude each other`, fix: 'give one of them' });
  if (format === 'text') return formatStatus;
  if (format === 'json') return (status) => JSON.stringify(documentOf(status), null, watch ? 0 : 2);
  if (format !== 'prometheus')
    throw new Refusal({
      cause: `there is no format "${format}"`,
      fix: 'give --format text, json or prometheus',
    });
  if (!watch) return formatMetrics;
  throw new Refusal({ cause: 'metrics cannot be watched', fix: 'leave --watch out, and run this from cron' });
}

/** Redraws in place. What does not fit is cut, and the last line always tells of faults. */
function screen(interval: number): (status: Status) => void {
  let shown: Status;
  const draw = () => {
    const lines = formatStatus(shown).split('\n');
    const room = (process.stdout.rows || Infinity) - 2;
    const notes = [
      `${shown.time}, every ${interval} s; Ctrl-C ends`,
      ...(lines.length > room ? [`${plural(lines.length - room, 'more line')} below`] : []),
    ];
    const faults = shown.ok ? '' : paint('red', `${plural(shown.faults.length, 'fault')}  `);
    const all = [...lines.slice(0, room), '', faults + paint('dim', notes.join('; '))];
    process.stdout.write(`\x1b[H${all.map((line) => `\x1b[2K${line}`).join('\n')}\x1b[J`);
  };
  return (status) => {
    if (!shown) {
      process.stdout.on('resize', draw).write(ENTER);
      process.on('exit', () => process.stdout.write(`${LEAVE}${formatStatus(shown)}\n`));
    }
    shown = status;
    draw();
  };
}

/** For a pipe or a log: a status only when it has changed. */
function changes(format: Format): (status: Status) => void {
  let last: string;
  return (status) => {
    const now = JSON.stringify({ ...status, time: undefined });
    if (now !== last) print(format === formatStatus ? `${status.time}\n${format(status)}\n` : format(status));
    last = now;
  };
}

export async function run([path = DEFAULT_INVENTORY]: string[], flags: Flags): Promise<number> {
  const format = formatOf(flags);
  const request = {
    inventory: withFlagVars(readInventory(path), flags.var),
    play: loadPlay(path, flags),
    reach: reachFor(path, flags),
  };
  const links = chosenGateways(request.inventory, flags.limit).map(
    (gateway) => new OptionalSession(gateway, request.reach, flags.watch ? connector(path, {}) : undefined),
  );
  try {
    let status = await readStatus(links, request);
    if (!flags.watch) {
      print(format(status));
      return status.ok ? 0 : 2;
    }

    const { interval = DEFAULT_INTERVAL } = flags;
    const animated =
      format === formatStatus && process.stdout.isTTY && process.env.TERM !== 'dumb' && !flags.verbose;
    const show = animated ? screen(interval) : changes(format);
    // Reading the status changes nothing, so we can exit without waiting for it.
    for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => process.exit(130));
    process.stdout.on('error', () => process.exit(1));
    for (;;) {
      show(status);
      await sleep(interval * 1000);
      const unreadable = [];
      try {
        request.inventory = withFlagVars(readInventory(path), flags.var);
      } catch (error) {
        unreadable.push(...problemsOf(error));
      }
      status = await readStatus(links, request);
      status.warnings.push(...unreadable);
    }
  } finally {
    for (const link of links) link.close();
  }
}
