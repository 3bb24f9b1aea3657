import { REMOVAL_LIMIT } from '../openshift.ts';
import type { Inventory } from '../schema.ts';
import { type Draft, each, type Report, unique } from './draft.ts';

function timings({ healthChecks = {} }: Draft<Inventory>, report: Report): void {
  const { interval, timeout, retry } = healthChecks;
  if (interval === undefined || timeout === undefined || retry === undefined) return;
  if (timeout >= interval * 1000) {
    report(
      ['healthChecks', 'timeout'],
      `relayd needs the timeout (${timeout} ms) to be shorter than the interval (${interval} s)`,
      `set timeout below ${interval * 1000}`,
    );
  }
  const worst = (retry + 1) * interval + timeout / 1000;
  if (worst > REMOVAL_LIMIT) {
    report(
      ['healthChecks'],
      `a failed node could stay in its pool for ${worst} s, and OpenShift allows ${REMOVAL_LIMIT} s`,
      `keep (retry + 1) x interval + timeout within ${REMOVAL_LIMIT} s; the defaults give 17 s`,
    );
  }
}

export function gatewayRules(inventory: Draft<Inventory>, report: Report): void {
  const gateways = each(inventory.gateways, 'gateways');
  unique(gateways, 'name', 'gateways', report);
  if (gateways[0]?.[0].port === gateways[1]?.[0].port) unique(gateways, 'host', 'gateways', report);
  if (gateways.length === 2 && !inventory.carp) {
    report(
      ['carp'],
      'two gateways share their VIPs through CARP, but there is no "carp"',
      'add carp: { password: { env: OCPGW_CARP_PASSWORD } }',
    );
  }
  const vips = each(inventory.carp?.vips, 'carp', 'vips');
  for (const key of ['address', 'vhid', 'unit'] as const) unique(vips, key, 'entries of carp.vips', report);
  timings(inventory, report);
}
