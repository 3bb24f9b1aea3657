// What OpenBSD's kernel would know of the network. The commands edit it, and settle() makes Linux follow.
import { setTimeout as sleep } from 'node:timers/promises';
import { ipOn, sysctlOn } from '../supervisor/exec.js';
import { QUIET_STACK } from '../supervisor/network.js';
import { contains } from './address.js';
import { CarpWire } from './carp-wire.js';
import { Interface } from './interface.js';
import { mirror } from './mirror.js';

const STACK = {
  ...QUIET_STACK,
  'net.ipv4.ip_forward': 0,
  'net.ipv6.conf.all.forwarding': 0,
  'net.ipv4.ping_group_range': '0 65535',
  // Only the interface that has an address answers for it, which silences a carp backup.
  'net.ipv4.conf.all.arp_ignore': 1,
  'net.ipv4.conf.all.arp_announce': 2,
  'net.ipv6.conf.default.ndisc_notify': 1,
  'net.ipv4.conf.all.promote_secondaries': 1,
  'net.netfilter.nf_conntrack_events': 1,
};

export class Kernel {
  interfaces = new Map();
  routes = [];
  sysctls = {};
  /** By group: what `ifconfig -g` added. */
  ownDemotion = {};
  bootTime = new Date();
  halted = false;
  #nextIndex = 1;
  #mirrored = new Map();
  #settling = Promise.resolve();
  #soon;
  #seenByPf;

  constructor(gateway) {
    this.gateway = gateway;
    this.carpWire = new CarpWire(this);
    for (const [name, { mac }] of Object.entries(gateway.layout.ports)) this.create(name).mac = mac;
    this.create('enc0');
    this.create('lo0');
  }

  tune = () => sysctlOn(this.gateway.name, STACK);

  create(name) {
    this.interfaces.set(name, new Interface(this, name, this.#nextIndex++));
    return this.interfaces.get(name);
  }

  /** In the order of ifconfig. */
  list() {
    const all = [...this.interfaces.values()];
    return [...all.filter(({ name }) => name === 'lo0'), ...all.filter(({ name }) => name !== 'lo0')];
  }

  carps = () => this.list().flatMap(({ carp }) => carp ?? []);

  demotion(group) {
    const members = this.list().filter((each) => each.groups.includes(group));
    return members.reduce(
      (sum, { carp, pfsync }) => sum + ((carp ?? pfsync)?.demotion ?? 0),
      this.ownDemotion[group] ?? 0,
    );
  }

  /** The interface and own address on whose network `address` lies. */
  connected(address) {
    return this.list()
      .flatMap((link) => link.addresses.filter((own) => contains(own, address)).map((own) => ({ link, own })))
      .sort((a, b) => b.own.length - a.own.length || a.link.priority - b.link.priority)[0];
  }

  settle() {
    const done = this.#settling.then(async () => {
      if (this.halted) return;
      for (const { carp } of this.list()) carp?.follow();
      const { commands, mirrored } = mirror(this, this.#mirrored);
      this.#mirrored = mirrored;
      if (commands.length > 0) await ipOn(this.gateway.name, commands);
      this.carpWire.follow();
      for (const { pfsync } of this.list()) await pfsync?.follow();
    });
    this.#settling = done.catch(() => {});
    return done.catch((error) => {
      if (!this.halted) throw error;
    });
  }

  /** One settle() for all who ask within a moment: on OpenBSD, interfaces demoted together move together. */
  settleTogether() {
    return (this.#soon ??= sleep(30).then(() => {
      this.#soon = undefined;
      return this.settle();
    }));
  }

  /** Whether interfaces, groups or addresses differ from the last time that this was asked. */
  changedForPf() {
    const before = this.#seenByPf;
    this.#seenByPf = JSON.stringify(
      this.list().map((each) => [each.name, each.groups, each.addresses, each.parent?.name]),
    );
    return before !== this.#seenByPf;
  }

  halt() {
    this.halted = true;
    for (const { carp, pfsync } of this.list()) (carp ?? pfsync)?.halt();
    this.carpWire.close();
  }
}
