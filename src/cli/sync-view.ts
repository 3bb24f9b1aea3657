import type { Origin } from '../inventory/learnt/origins.ts';
import type { Announcement } from '../operations/sync/announce.ts';
import type { Round } from '../operations/sync/round.ts';
import { learntIn } from './plan-view.ts';

export function changedOrigins({ plans }: Round): Origin[] {
  const plan = plans.find(({ changed }) => changed);
  return plan ? learntIn(plan).filter(({ change }) => change !== 'kept') : [];
}

export function statusOf({ service, address }: Announcement) {
  return { source: service.source, address: address ?? null };
}

export function describeStatus({ source, address }: ReturnType<typeof statusOf>): string {
  return `status of ${source}: ${address ?? 'no address'}`;
}
