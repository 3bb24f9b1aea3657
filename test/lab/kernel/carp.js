// The election of carp(4), for one interface.
import { signature } from './carp-packet.js';

const BOW_OUT = { advbase: 255, advskew: 255 };
const interval = ({ advbase, advskew }) => advbase + advskew / 256;

export class Carp {
  state = 'INIT';
  vhid = 0;
  advbase = 1;
  advskew = 0;
  password = '';
  peer;
  #timer;

  constructor(link) {
    this.link = link;
    this.kernel = link.kernel;
  }

  get mac() {
    return this.vhid ? `00:00:5e:00:01:${this.vhid.toString(16).padStart(2, '0')}` : '00:00:00:00:00:00';
  }

  get settings() {
    const { vhid, advbase, advskew, password, peer } = this;
    return { carpdev: this.link.parent?.name, vhid, advbase, advskew, password, peer };
  }

  /** A parent without a link demotes the whole group. */
  get demotion() {
    const { parent } = this.link;
    return parent && !(parent.up && parent.hasCarrier) ? 1 : 0;
  }

  get #groupDemotion() {
    return Math.min(255, Math.max(0, ...this.link.groups.map((group) => this.kernel.demotion(group))));
  }

  get #signature() {
    return signature(this.password, this.vhid, this.link.addresses);
  }

  /** Joins or leaves the election, as the interface's settings allow. */
  follow() {
    const { up, parent, addresses } = this.link;
    const able = up && parent && this.vhid > 0 && addresses.length > 0 && this.demotion === 0;
    if (able && this.state === 'INIT') this.standBy();
    if (able || this.state === 'INIT') return;
    if (!up && this.state === 'MASTER') this.advertise(BOW_OUT);
    this.reset();
  }

  reset() {
    this.halt();
    this.state = 'INIT';
  }

  halt() {
    clearTimeout(this.#timer);
  }

  #after(seconds, action) {
    this.halt();
    this.#timer = setTimeout(action, Math.max(seconds, 1 / 256) * 1000);
  }

  standBy() {
    const was = this.state;
    this.state = 'BACKUP';
    // Advertisements that have arrived are read first, so that a busy machine causes no failover.
    const skews = this.advbase === 0 ? 3 * Math.max(this.advskew, 1) : this.advskew;
    this.#after(3 * this.advbase + skews / 256, () => this.#after(0.02, () => this.takeOver()));
    if (was === 'MASTER') void this.kernel.settle();
  }

  async takeOver() {
    if (this.state !== 'BACKUP') return;
    this.halt();
    this.state = 'MASTER';
    await this.kernel.settleTogether();
    this.advertise();
    if (this.state === 'MASTER') this.kernel.carpWire.announce(this.link);
  }

  advertise(timing = this) {
    if (this.state !== 'MASTER' || this.kernel.halted) return;
    const { advbase, advskew } = timing;
    const fields = {
      vhid: this.vhid,
      advbase,
      advskew,
      demotion: this.#groupDemotion,
      signature: this.#signature,
    };
    this.kernel.carpWire.send(this.link.parent, this.peer, fields);
    this.#after(interval(this), () => this.advertise());
  }

  hear(theirs) {
    if (this.state === 'INIT' || !theirs.signature.equals(this.#signature)) return;
    const [mine, other] = [interval(this), interval(theirs)];
    const worseBy = theirs.demotion - this.#groupDemotion;
    if (this.state === 'MASTER') {
      if (worseBy < 0 || (worseBy === 0 && mine >= other)) this.standBy();
      // The rival has drawn the virtual MAC to its own port of the switch.
      else void this.kernel.settleTogether().then(() => this.advertise());
      return;
    }
    const preempts = this.kernel.sysctls['net.inet.carp.preempt'] && mine < other && worseBy >= 0;
    if (preempts || worseBy > 0 || (this.advbase > 0 && 3 * this.advbase < other)) void this.takeOver();
    else this.standBy();
  }
}
