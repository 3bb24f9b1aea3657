import type { Origin } from '../inventory/learnt/origins.ts';
import type { Announcement } from '../operations/sync/announce.ts';
import type { Round } from '../operations/sync/round.ts';
import { learntIn } from './plan-view.ts';

export function changedOrigins({ plans }: Round): Origin[] {
  const plan = plans.find(({ changed }) => changed);
  return plan ? learntIn(plan).filter(({ change }) => change !== 'kept') : [];
}

export function statusOf({ service, address, address6 }: Announcement) {
  return { source: service.source, address: address ?? null, ...(address6 && { address6 }) };
}

export function describeStatus({ source, address, address6 }: ReturnType<typeof statusOf>): string {
  return `status of ${source}: ${address ?? 'no address'}${address6 ? ` and ${address6}` : ''}`;
}
