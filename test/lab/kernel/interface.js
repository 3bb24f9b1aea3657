import { Carp } from './carp.js';
import { Pfsync } from './pfsync.js';

export const CLONERS = ['carp', 'lo', 'pfsync', 'vether', 'vlan', 'wg'];

export class Interface {
  up = false;
  addresses = [];
  ownGroups = [];
  description = '';
  /** Of a carp or vlan interface. */
  parent;

  constructor(kernel, name, index) {
    Object.assign(this, { kernel, name, index, kind: name.replace(/\d+$/, '') });
    if (this.kind !== 'igc') this.ownGroups.push(this.kind);
    if (this.kind === 'carp') this.carp = new Carp(this);
    if (this.kind === 'wg') this.wireguard = { peers: {} };
    if (this.kind === 'vether') this.mac = `fe:e1:ba:d0:00:${index.toString(16).padStart(2, '0')}`;
    if (this.kind === 'pfsync') {
      this.pfsync = new Pfsync(this);
      this.ownGroups.unshift('carp');
    }
    this.priority = this.carp ? 15 : 0;
  }

  get groups() {
    const egress = this.kernel.routes.some(({ network, link }) => network.length === 0 && link === this);
    return egress ? [...this.ownGroups, 'egress'] : this.ownGroups;
  }

  get lladdr() {
    if (this.carp) return this.carp.mac;
    return this.kind === 'vlan' ? (this.parent?.lladdr ?? '00:00:00:00:00:00') : this.mac;
  }

  get hasCarrier() {
    if (this.kind === 'igc') return this.kernel.gateway.hasCarrier(this.name);
    return this.kind === 'vlan' ? Boolean(this.parent?.hasCarrier) : true;
  }

  addAddress(prefix) {
    const known = this.addresses.find(({ address }) => address === prefix.address);
    // Setting an address again moves it to the end.
    this.addresses = [...this.addresses.filter((each) => each !== known), Object.assign(known ?? {}, prefix)];
    this.up = true;
    this.carp?.reset();
  }

  /** The routes that used the address go with it. */
  removeAddress(own) {
    this.addresses = this.addresses.filter((each) => each !== own);
    this.kernel.routes = this.kernel.routes.filter((route) => route.own !== own);
  }

  async destroy() {
    this.up = false;
    this.carp?.follow();
    this.pfsync?.halt();
    for (const own of this.addresses) this.removeAddress(own);
    for (const other of this.kernel.list()) if (other.parent === this) other.parent = undefined;
    await this.kernel.settle();
    this.kernel.interfaces.delete(this.name);
  }
}
