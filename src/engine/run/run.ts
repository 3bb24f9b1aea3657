// One run on one gateway, from the lock to the outcome. gateway/transaction.sh is the other end.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Facts } from '../../openbsd/fact.ts';
import { sh } from '../../openbsd/shell.ts';
import { type Connection, ConnectionLost, type Result, type Shell } from '../../ssh/types.ts';
import { hideSecrets } from '../modules/secrets.ts';
import type { Session } from '../plan/session.ts';
import { DB, type Snapshot, snapshotDirectory, snapshots } from '../plan/store.ts';
import type { Outcome, Step, Timer } from './types.ts';

const STEP_SECONDS = 90;
const RESTORE_SECONDS = 300;
/** How long after its timer a gateway that was cut off may take to be heard from again. */
const GRACE_SECONDS = 15;

/** The timeout for `settleScript`. */
export const SETTLE_SILENCE_SECONDS = 10;

/** A restore can take minutes, so this prints blank lines meanwhile. Silence then means that the gateway is gone. */
export function settleScript(id: string): string {
  return sh`end=$((SECONDS + ${RESTORE_SECONDS}))
while sleep 2 && [ $SECONDS -lt $end ]; do echo; done >&2 &
trap 'kill $!' EXIT
dir=${snapshotDirectory(id)}
[ ! -e "$dir/transaction.sh" ] || sh "$dir/transaction.sh" settle
for state in confirmed restored stuck; do [ ! -e "$dir/$state" ] || { echo $state; exit; }; done
[ -e "$dir" ] || echo untouched`;
}

/** Reads what `settleScript` printed: a line for each edit of the owner's that the restore met, and the outcome. */
export function readSettled(stdout: Buffer): { outcome: Outcome; edits: string[] } {
  const edits: string[] = stdout.toString().match(/.+/g) ?? [];
  const known = /^(confirmed|restored|stuck|untouched)$/.test(edits.at(-1) ?? '');
  return { outcome: known ? (edits.pop() as Outcome) : 'unknown', edits };
}

export class Run {
  readonly gateway: string;
  readonly directory: string;
  readonly script: string;
  /** Rejects once the timer must have run out. */
  readonly lapsed: Promise<never>;
  /** The snapshots that the gateway had when the lock was taken. */
  earlier: Snapshot[] = [];
  /** Whether any step was sent. */
  touched = false;
  /** What the restore did with each file that the owner had edited. */
  edits: string[] = [];

  private locked = false;
  private heard = Date.now();
  private heartbeat?: NodeJS.Timeout;
  private watch?: NodeJS.Timeout;
  private lapse!: (error: Error) => void;
  private latest?: Shell;
  private purging = false;
  private readonly opened = new Set<Connection>();

  constructor(
    readonly session: Session,
    readonly id: string,
    readonly timer: Timer,
    private readonly secrets: string[],
  ) {
    this.gateway = session.gateway;
    this.directory = snapshotDirectory(id);
    this.script = `${this.directory}/transaction.sh`;
    this.lapsed = new Promise((_, reject) => (this.lapse = reject));
    this.lapsed.catch(() => {});
  }

  hide(text: string): string {
    return hideSecrets(text, this.secrets);
  }

  begun(facts: Facts): void {
    this.locked = true;
    this.earlier = facts.get(snapshots);
    this.hear();
    this.heartbeat = setInterval(
      () => {
        // One missed heartbeat is not a failure. `lapsed` rejects when too many have been missed.
        this.extend()
          .then(({ connection }) => connection.close())
          .catch(() => {});
      },
      (this.timer.seconds * 1000) / 3,
    );
  }

  step(number: number, { change }: Step): Promise<Result> {
    this.touched = true;
    const seconds = STEP_SECONDS + (change.waits ?? 0);
    const script = sh`timeout -k 2 ${seconds} sh -e ${`${this.directory}/work/steps.sh`} ${number} 2>&1`;
    return this.session.shell.run(script, {
      label: `step ${number}: ${change.summary}`,
      timeout: seconds + 10,
    });
  }

  /** Proves that a new connection still gets in: pf keeps an old one alive through a lockout. */
  async reach(): Promise<void> {
    this.latest = (await this.extend()).shell;
  }

  /** Leaves a file that tells this gateway's restore what its peer did. See peer_restored in restore.sh. */
  async mark(word: 'peer-in-doubt' | 'peer-restored'): Promise<void> {
    await this.persist(
      sh`[ ! -d ${`${this.directory}/work`} ] || : >${`${this.directory}/work/${word}`}`,
      10,
    );
  }

  /** `purge` also removes /var/db/ocpgw. `insist` keeps trying for as long as the timer runs. */
  async confirm(prune: string[], { purge = false, insist = false }): Promise<Outcome> {
    this.purging = purge;
    const script = sh`sh ${this.script} confirm ${prune}` + (purge ? sh` && rm -rf ${DB}` : '');
    const attempt = this.latest?.run(script).catch(() => undefined);
    const result = (await attempt) ?? (insist ? await this.persist(script, 30) : undefined);
    return result?.status === 0 ? 'confirmed' : this.settle();
  }

  /** Has the gateway start its restore, without waiting for the end. */
  async abandon(): Promise<void> {
    if (this.locked) await this.attempt(sh`sh ${this.script} decide reverting`, 5, this.session.connection);
  }

  /** Reverts the run unless it has been confirmed, and learns which it was. */
  async settle(): Promise<Outcome> {
    clearInterval(this.heartbeat);
    if (!this.locked) return 'untouched';
    const script = settleScript(this.id);
    if (!this.touched) {
      await this.attempt(script, SETTLE_SILENCE_SECONDS, this.session.connection);
      return 'untouched';
    }
    const result = await this.persist(script, SETTLE_SILENCE_SECONDS);
    if (!result) return 'unknown';
    const { outcome, edits } = readSettled(result.stdout);
    this.edits = edits;
    // The run made changes, and its snapshot is gone. Only a confirmed destroy explains that.
    if (outcome === 'untouched') return this.purging ? 'confirmed' : 'unknown';
    return outcome;
  }

  close(): void {
    clearInterval(this.heartbeat);
    clearTimeout(this.watch);
    this.locked = false;
    for (const connection of this.opened) connection.close();
  }

  private hear(): void {
    this.heard = Date.now();
    clearTimeout(this.watch);
    const silence = new ConnectionLost(`no new connection has got in for ${this.timer.seconds} s`);
    if (this.locked) this.watch = setTimeout(() => this.lapse(silence), (this.timer.seconds + 2) * 1000);
  }

  private async connect(): Promise<Connection> {
    const connection = await this.session.connection.reconnect();
    this.opened.add(connection);
    if (!this.locked) connection.close();
    return connection;
  }

  private async extend() {
    const connection = await this.connect();
    const shell = connection.shell();
    const { status } = await shell.run(sh`sh ${this.script} extend`, { timeout: 10 });
    if (status !== 0) throw new ConnectionLost('the gateway has reverted this run');
    this.hear();
    return { connection, shell };
  }

  /** Runs the script once, over `connection` or a new one. Returns undefined if that connection fails. */
  private async attempt(
    script: string,
    timeout: number,
    connection?: Connection,
  ): Promise<Result | undefined> {
    try {
      // This needs a new shell, because the session's shell may be in the middle of a step.
      const shell = (connection ?? (await this.connect())).shell();
      const [entered, result] = [shell.run(':', { timeout: 5 }), shell.run(script, { timeout })];
      await entered;
      // A gateway that goes away in the middle of the script gets as long to come back as at any other time.
      return await result.finally(() => (this.heard = Date.now()));
    } catch {
      return undefined;
    }
  }

  /** Tries the old connection, which outlives a lockout, and then new ones until the timer must have run out. */
  private async persist(script: string, timeout: number): Promise<Result | undefined> {
    let result = await this.attempt(script, timeout, this.session.connection);
    const deadline = this.heard + (this.timer.seconds + GRACE_SECONDS) * 1000;
    result ??= await this.attempt(script, timeout);
    while (!result && Date.now() < deadline) {
      await sleep(2000);
      result = await this.attempt(script, timeout);
    }
    return result;
  }
}
