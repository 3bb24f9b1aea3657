// Rounds of checks, and the state of each host.
import { setMaxListeners } from 'node:events';
import { checkConnection, checkIcmp, checkScript } from './checks.js';

export const upHosts = (table) => (table.disabled ? [] : table.hosts.filter(({ state }) => state === 'up'));

export const availability = ({ checks, ups }) => (checks > 0 ? `${((100 * ups) / checks).toFixed(2)}%` : '');

export class Health {
  #round = new AbortController();
  #scripts = Promise.resolve();
  /** By the id of their parent. */
  #followers = new Map();

  /** `onLoss` is called when a host stops being up: pf learns of that at once. */
  constructor(tables, { onLoss, onChange }) {
    Object.assign(this, { tables, onLoss, onChange, hosts: tables.flatMap(({ hosts }) => hosts) });
    // No retry is left at first, so the first failure counts.
    for (const host of this.hosts)
      Object.assign(host, { state: 'unknown', last: 'unknown', checks: 0, ups: 0, retriesLeft: 0 });
    for (const host of this.hosts.filter(({ parent }) => parent))
      this.#followers.set(host.parent, [...this.#children({ id: host.parent }), host]);
  }

  /** Abandons the probes in flight. */
  abort() {
    this.#round.abort();
  }

  launchRound() {
    this.abort();
    const { signal } = (this.#round = new AbortController());
    setMaxListeners(0, signal);
    const scripted = [];
    for (const table of this.tables.filter((candidate) => this.#isDue(candidate))) {
      for (const host of table.hosts.filter(
        ({ disabled, parent, pending }) => !disabled && !parent && !pending,
      )) {
        host.last = host.state;
        if (table.check.type === 'script') scripted.push([table, Object.assign(host, { pending: true })]);
        else {
          const probe = table.check.type === 'icmp' ? checkIcmp : checkConnection;
          void probe(table, host, signal).then((result) => signal.aborted || this.#record(host, result));
        }
      }
    }
    this.#scripts = this.#scripts.then(() => this.#runScripts(scripted));
  }

  /** A table with an interval of its own runs one round late, as in relayd. */
  #isDue(table) {
    if (table.disabled || !table.check) return false;
    if (!table.skip) return true;
    table.skipped = (table.skipped ?? 0) > table.skip ? 0 : (table.skipped ?? 0) + 1;
    return table.skipped === 1;
  }

  /** Scripts run one at a time, and their results arrive together. */
  async #runScripts(scripted) {
    const results = [];
    for (const [table, host] of scripted) results.push([host, await checkScript(table, host)]);
    for (const [host, result] of results) this.#record(Object.assign(host, { pending: false }), result);
  }

  #record(host, result) {
    if (host.disabled) return;
    const before = host.state;
    const retrying = result.state === 'down' && host.retriesLeft > 0;
    host.retriesLeft = retrying ? host.retriesLeft - 1 : host.retry;
    host.state = host.last = retrying ? host.last : result.state;
    host.error = result.error;
    if (host.state !== 'unknown') host.checks++;
    if (host.state === 'up') host.ups++;
    if (host.state !== before) this.onChange(host, before);
    if (host.state !== before && before === 'up') this.onLoss();
    for (const child of this.#children(host)) this.#record(child, result);
  }

  #children({ id }) {
    return this.#followers.get(id) ?? [];
  }

  /** By id, one entry and its children; by name, every table's. Returns whether there is such a host. */
  setDisabled(key, disabled) {
    const matches = this.hosts.filter(({ id, name }) => String(id) === key || name === key);
    if (matches.length === 0 || matches[0].parent) return false;
    if (Boolean(matches[0].disabled) === disabled) return true;
    for (const host of matches.filter(({ parent }) => !parent)) {
      for (const each of [host, ...this.#children(host)]) {
        Object.assign(each, { disabled, state: 'unknown', checks: 0, ups: 0 });
      }
    }
    return true;
  }
}
