// The file of "plan --out". It holds what was reviewed, and digests by which "apply --plan" knows the same plan again.
import { randomBytes } from 'node:crypto';
import { dirname, relative, resolve } from 'node:path';
import * as z from 'zod';
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import { decode, MIB, readBytes } from '../../inventory/text.ts';
import { Refusal } from '../../lib/errors.ts';
import { RELEASE } from '../../lib/release.ts';
import type { Session } from '../../engine/plan/session.ts';
import type { Desired } from '../apply/apply.ts';
import { digestsOf, digestsSchema, type Sign, signerOf } from './digests.ts';
import { documentOf, planDocument } from './document.ts';
import { authorOf } from './operator.ts';

const VERSION = 1;
const KIND = 'ocpgw-provision plan';
const MAX_BYTES = 64 * MIB;
export const PLAN_AGAIN = 'make a new plan with "ocpgw-provision plan --out", and review that';

/** The flags that shape a plan. The two paths start from the inventory's folder, and so hold in any checkout. */
const optionsSchema = z.object({
  playbook: z.string().optional(),
  templates: z.string().optional(),
  tags: z.string().optional(),
  limit: z.string().optional(),
  forget: z.string().optional(),
  adopt: z.boolean().optional(),
  replace: z.boolean().optional(),
  force: z.boolean().optional(),
  forcePf: z.boolean().optional(),
});
export type PlanOptions = z.infer<typeof optionsSchema>;

const heading = z.object({ kind: z.literal(KIND), version: z.int(), release: z.string() });

const contentSchema = heading.extend({
  operator: z.string(),
  when: z.string(),
  commit: z.string().optional(),
  /** From the folder in which the plan was made. */
  inventory: z.string(),
  options: optionsSchema,
  salt: z.string(),
  gateways: z.array(planDocument.extend({ digests: digestsSchema })).min(1),
});

/** Each gateway has a seal over all the rest, so that what a reviewer read in the file is what was planned. */
const savedPlanSchema = contentSchema.extend({ seals: z.record(z.string(), z.string()) });
export type SavedPlan = z.infer<typeof savedPlanSchema>;

/** Parsing puts the keys into one order, so a file that was only reformatted keeps its seal. */
export const sealOf = (content: z.infer<typeof contentSchema>, sign: Sign) =>
  sign('seal', contentSchema.parse(content));

function withPaths(options: PlanOptions, convert: (path: string) => string): PlanOptions {
  const { playbook, templates } = options;
  return { ...options, playbook: playbook && convert(playbook), templates: templates && convert(templates) };
}

export async function savePlan(
  sessions: Session[],
  plans: GatewayPlan[],
  desired: Desired,
  path: string,
  flags: PlanOptions,
): Promise<string> {
  const salt = randomBytes(16).toString('hex');
  const signers = await Promise.all(sessions.map((session) => signerOf(session, salt)));
  const { operator, commit } = authorOf(path);
  const content = contentSchema.parse({
    ...{ kind: KIND, version: VERSION, release: RELEASE, operator, commit, salt },
    when: new Date().toISOString().replace(/\.\d+/, ''),
    inventory: relative('.', path),
    options: withPaths(flags, (each) => relative(dirname(path), each) || '.'),
    gateways: plans.map((plan, index) => ({
      ...documentOf(plan),
      digests: digestsOf(sessions[index]!, plan, desired, signers[index]!),
    })),
  });
  const seals = plans.map(({ gateway }, index) => [gateway, sealOf(content, signers[index]!)] as const);
  return `${JSON.stringify({ ...content, seals: Object.fromEntries(seals) }, null, 2)}\n`;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const readJson = (file: string) =>
  parseJson(decode(readBytes(file, MAX_BYTES, 'name a file that "ocpgw-provision plan --out" wrote')));

export const isSavedPlan = (file: string) => heading.safeParse(readJson(file)).success;

export function readSavedPlan(file: string): SavedPlan {
  const refusal = (cause: string, fix = PLAN_AGAIN) => new Refusal({ place: file, cause, fix });
  const data = readJson(file);
  const { data: head } = heading.safeParse(data);
  if (!head) throw refusal('is not a saved plan, or is cut short');
  if (head.release !== RELEASE || head.version !== VERSION) {
    throw refusal(
      `the version has changed: release ${head.release} made this plan in format ${head.version}, and this is ${RELEASE} with format ${VERSION}`,
      `apply it with the release that made it, or ${PLAN_AGAIN}`,
    );
  }
  const { data: saved } = savedPlanSchema.safeParse(data);
  if (!saved) throw refusal('has been edited or damaged since it was made');
  return saved;
}

/** The saved flags, for the inventory at `path`. The paths may be given anew, and --force may be added for an outage. */
export function optionsOf(saved: SavedPlan, path: string, given: PlanOptions): PlanOptions {
  const { playbook, templates, force, ...fixed } = optionsSchema.parse(given);
  const [other] =
    Object.entries(fixed).find(([name, value]) => value !== saved.options[name as keyof PlanOptions]) ?? [];
  if (other) {
    throw new Refusal({
      cause: `--${other.replace('Pf', '-pf')} differs from what the plan was made with`,
      fix: 'leave it out, as a saved plan brings its own flags',
    });
  }
  const options = withPaths(saved.options, (each) => resolve(dirname(path), each));
  return {
    ...options,
    playbook: playbook ?? options.playbook,
    templates: templates ?? options.templates,
    force: force ?? options.force,
  };
}
