// A CARP advertisement. Its signature covers what OpenBSD's does, though not in the same bytes.
import { createHmac } from 'node:crypto';
import { bytesOf } from './address.js';

const VERSION_AND_TYPE = 0x21;
const AUTH_WORDS = 7;
const SIGNATURE_AT = 16;

export const signature = (password, vhid, addresses) =>
  createHmac('sha1', password)
    .update(`${vhid} ${addresses.map(({ address }) => address).sort()}`)
    .digest();

export function encode({ vhid, advskew, demotion, advbase, signature }) {
  const head = Buffer.alloc(SIGNATURE_AT);
  head.set([VERSION_AND_TYPE, vhid, advskew, AUTH_WORDS, demotion, advbase]);
  return Buffer.concat([head, signature]);
}

export function decode(packet) {
  const [, vhid, advskew, , demotion, advbase] = packet;
  return { vhid, advskew, demotion, advbase, signature: packet.subarray(SIGNATURE_AT) };
}

/** The whole frame of a gratuitous ARP request. */
export function gratuitousArp(mac, address) {
  const [from, ip] = [mac.replaceAll(':', ''), bytesOf(address).toString('hex')];
  const [everyone, arpRequest] = ['ff'.repeat(6), '08060001080006040001'];
  return Buffer.from(everyone + from + arpRequest + from + ip + '00'.repeat(6) + ip, 'hex');
}
