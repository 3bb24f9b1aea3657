// How armed nodes and the upload of their images are shown.
import { basename } from 'node:path';
import type { BootingNode } from '../features/netboot/report.ts';
import type { GatewayStatus } from '../features/status.ts';
import type { Meter } from '../operations/boot/arm.ts';
import { showSize } from '../operations/boot/plan.ts';
import { paint, printable, say } from './output.ts';

const BAR = 20;
const REDRAW_MILLISECONDS = 100;

const FILES = {
  'config.ign': 'ignition file',
  rootfs: 'root file system',
  initramfs: 'initramfs',
  kernel: 'kernel',
  loader: 'boot loader',
};

const ENDINGS: Record<Exclude<BootingNode['state'], 'armed'>, string> = {
  fetched: 'it has its configuration',
  disarmed: 'by "boot disarm"',
  expired: 'its time ran out',
  changed: 'its reservation changed',
  rebooted: 'a gateway rebooted',
};

function stateOf(copies: BootingNode[]): string {
  const armed = copies.find(({ state }) => state === 'armed');
  if (armed) return paint('yellow', `armed for ${Math.ceil(armed.secondsLeft! / 60)} min more`);
  return `disarmed: ${ENDINGS[copies[0]!.state as keyof typeof ENDINGS]}`;
}

/** A row for each node. On a pair it has fetched its files from either gateway. */
export function bootRows(gateways: GatewayStatus[]): string[][] {
  const all = gateways.flatMap(({ boot }) => boot?.nodes ?? []);
  return [...new Map(all.map(({ address, name }) => [address, name]))].map(([address, name]) => {
    const copies = all.filter((node) => node.address === address);
    const furthest = Object.entries(FILES).find(([file]) =>
      copies.some(({ fetched }) => fetched.includes(file)),
    );
    return [printable(name), address, stateOf(copies), furthest?.[1] ?? 'nothing yet'];
  });
}

/** A bar while a file is sent, on a terminal; and a line when all of it is. */
export const meter: Meter = async function* (gateway, { source, size }, chunks) {
  const { isTTY, columns } = process.stderr;
  const title = `${gateway}  ${printable(basename(source.place))}`;
  const redraw = (line: string) =>
    isTTY && process.stderr.write(`\r${line.slice(0, (columns || 80) - 1)}\x1b[K`);
  let [sent, drawn] = [0, 0];
  try {
    for await (const chunk of chunks) {
      yield chunk;
      sent += chunk.length;
      if (Date.now() - drawn < REDRAW_MILLISECONDS) continue;
      drawn = Date.now();
      const bar = size ? `[${'#'.repeat(Math.min(sent / size, 1) * BAR).padEnd(BAR)}] ` : '';
      redraw(`${bar}${showSize(sent)}${size ? ` of ${showSize(size)}` : ''}  ${title}`);
    }
  } finally {
    redraw('');
  }
  say(`${paint('yellow', 'sent   ', process.stderr)} ${title} (${showSize(sent)})`);
};
