// Sends the files, and has each gateway arm or disarm nodes. From then on the gateway needs no operator.
import type { Session } from '../../engine/plan/session.ts';
import { type BootingNode, bootReport, NETBOOT } from '../../features/netboot/report.ts';
import { Interrupted, messageOf, OutcomeUnknown, Refusal } from '../../lib/errors.ts';
import { sh } from '../../openbsd/shell.ts';
import { bootMenu } from './menu.ts';
import type { ArmPlan } from './plan.ts';
import { secretOf, type Target } from './targets.ts';

/** Seconds. Arming restarts dhcpd, and may have to wait for the watcher's round. */
const TIMEOUT = 120;

export interface Arming {
  inventoryPath: string;
  /** The same on both gateways of a pair, so that each knows which arming the other has ended. */
  id: string;
  targets: Target[];
  seconds: number;
}

export type Meter = (
  gateway: string,
  upload: ArmPlan['uploads'][number],
  chunks: AsyncIterable<Uint8Array>,
) => AsyncIterable<Uint8Array>;

async function* until(signal: AbortSignal, chunks: AsyncIterable<Uint8Array>) {
  for await (const chunk of chunks) {
    stopIf(signal);
    yield chunk;
  }
}

function stopIf({ aborted }: AbortSignal): void {
  if (aborted) throw new Interrupted({ cause: 'interrupted; no node was armed' });
}

async function send({ session, uploads }: ArmPlan, secret: boolean, meter: Meter, signal: AbortSignal) {
  for (const upload of uploads.filter((one) => one.secret === secret)) {
    const { path, source } = upload;
    const { status, stderr } = await session.connection.feed(
      sh`sh ${NETBOOT} receive ${path} ${source.sha256}`,
      meter(session.gateway, upload, until(signal, source.read())),
    );
    if (status === 0) continue;
    const cause = `could not store ${source.place}; no node was armed`;
    throw new Refusal({ place: session.gateway, cause, detail: stderr, fix: 'run this again' });
  }
}

function armScript({ server }: ArmPlan, { inventoryPath, id, targets, seconds }: Arming): string {
  const calls = targets.map((target) => {
    const { cluster, name, mac, address, firmware, boot } = target;
    const own = server.links.find(({ hosts }) => hosts.includes(address))!.address;
    const words = [name, mac, address, own, firmware, secretOf(inventoryPath, target).name];
    const rootfs = boot.rootfs ? 'here' : 'elsewhere';
    return sh`arm_node ${cluster} ${id} ${seconds} ${words} ${rootfs} ${bootMenu(target, own, server.port)}`;
  });
  return sh`print -r -- ${calls.join('\n')} | sh ${NETBOOT} arm ${id}`;
}

async function runOn({ shell, gateway }: Session, script: string, what: string): Promise<void> {
  const { status, stderr } = await shell.run(script, { timeout: TIMEOUT, label: what });
  if (status !== 0) throw new Error(`${gateway} could not ${what}: ${stderr.trim()}`);
}

/** No addresses means every node. Each gateway is tried, whatever becomes of the other. */
export async function disarm(sessions: Session[], addresses: string[]): Promise<void> {
  const script = sh`[ ! -f ${NETBOOT} ] || sh ${NETBOOT} disarm ${addresses.join(' ')}`;
  const results = await Promise.allSettled(sessions.map((session) => runOn(session, script, 'disarm')));
  const problems = results.flatMap((result) =>
    result.status === 'rejected'
      ? {
          cause: `a node may be armed until its time limit: ${messageOf(result.reason)}`,
          fix: 'run "ocpgw-provision boot disarm"; "ocpgw-provision status" shows which nodes are armed',
        }
      : [],
  );
  if (problems.length > 0) throw new OutcomeUnknown(problems);
}

export async function armedOn(session: Session): Promise<BootingNode[]> {
  const nodes = (await session.read([bootReport])).get(bootReport)?.nodes ?? [];
  return nodes.filter(({ state }) => state === 'armed');
}

/** Arms the nodes on every gateway, or on none. The keys are sent last, so they wait on a gateway only briefly. */
export async function arm(
  plans: ArmPlan[],
  arming: Arming,
  meter: Meter,
  signal: AbortSignal,
): Promise<void> {
  const sessions = plans.map(({ session }) => session);
  try {
    for (const secret of [false, true]) for (const plan of plans) await send(plan, secret, meter, signal);
    stopIf(signal);
  } catch (error) {
    await Promise.allSettled(
      plans.map(({ session, server }) => session.shell.run(sh`rm -rf ${server.root}/incoming/${arming.id}`)),
    );
    throw error;
  }
  const results = await Promise.allSettled(
    plans.map((plan) => runOn(plan.session, armScript(plan, arming), 'arm the nodes')),
  );
  const failure = results.find((result) => result.status === 'rejected');
  if (!failure) return;
  await disarm(
    sessions,
    arming.targets.map(({ address }) => address),
  );
  throw new Refusal({ cause: messageOf(failure.reason), fix: 'the nodes are disarmed; run this again' });
}
