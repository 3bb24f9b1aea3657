// The flow of docs/team.md: two operators and a CI job share a git repository and a pair. Each test builds on the last.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab } from '../lab/harness.js';
import { CARP_PASSWORD } from '../lab/layout.js';

const manual = readFileSync(new URL('../../docs/team.md', import.meta.url), 'utf8');
const [ON_REQUEST, ON_MERGE, NIGHTLY] = [...manual.matchAll(/^```sh\n(.*?)^```/gms)].map(([, job]) => job);

let lab;
let jobs = 0;

const as = (person, script) => lab.on('operator', `set -e; cd ${person}; ${script}`);

async function must(person, script) {
  const { status, stdout, stderr } = await as(person, script);
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

/** Each job has a fresh checkout at a path of its own. */
const job = (script, { branch = 'main', author = 'ci', request = branch } = {}) =>
  lab.on(
    'operator',
    `set -e; export PLAN=$PWD/${request}.plan OCPGW_OPERATOR=${author}@example.com
    git clone -q -b ${branch} site.git job${++jobs}; cd job${jobs}; ${script}`,
  );

/** Returns the comment. The job has no secrets. */
async function request(author, branch, edit) {
  await must(
    author,
    `git checkout -qb ${branch}; ${edit}; git commit -qam ${branch}; git push -q origin ${branch}`,
  );
  const { status, stdout, stderr } = await job(`unset OCPGW_CARP_PASSWORD; ${ON_REQUEST} cat plan.md`, {
    branch,
    author,
  });
  expect(status, stderr).toBe(0);
  return stdout;
}

async function merge(author, branch) {
  await must(
    author,
    `git checkout -q main; git pull -q; git merge -q --no-edit ${branch}; git push -q origin main`,
  );
  return job(ON_MERGE, { author, request: branch });
}

const refusal = (pattern) => ({ status: 1, stderr: expect.stringMatching(pattern) });
const runs = async () =>
  JSON.parse(await must('alice', 'ocpgw-provision snapshots --json')).gateways[0].snapshots;

beforeAll(async () => {
  lab = await startLab({ pair: true });
  await lab.sh(
    'operator',
    `git init -q --bare -b main site.git
    for person in alice bob; do
      git init -q -b main $person; git -C $person remote add origin $PWD/site.git
      git -C $person config user.name $person; git -C $person config user.email $person@example.com
    done
    cd alice; git commit -q --allow-empty -m Start; git push -qu origin main
    cd ../bob; git pull -q origin main; git branch -qu origin/main`,
  );
});
afterAll(() => lab?.stop());

test('the first request is planned without the secret, and its merge applies that plan', async () => {
  const comment = await request('alice', 'first', 'cp ../inventory.yaml .; git add inventory.yaml');
  expect(comment).toContain('- ocp API (192.0.2.70 port 6443) is served by ocp1, ocp2, ocp3 and bootstrap');
  expect(comment).toMatch(/^- 192\.0\.2\.0\/24 .*gain access to ocp API/m);
  expect(comment).toContain('```diff\n--- /dev/null\n+++ /etc/ocpgw/pf.conf');

  const summary = await job(NIGHTLY, { branch: 'first' });
  expect(summary.status).toBe(2);
  expect(summary.stdout.split('\n').length).toBeLessThanOrEqual(40);

  expect(await merge('alice', 'first')).toMatchObject({ status: 0 });
  expect(await job(NIGHTLY)).toMatchObject({ status: 0, stdout: 'gw1: no changes\ngw2: no changes\n' });
  expect(await job(ON_MERGE, { request: 'first' })).toMatchObject(
    refusal(/gateway has changed.*apply by alice@/),
  );
});

test('a saved plan holds no secret, and is refused once anything has moved on', async () => {
  await must('bob', 'git pull -q');
  const record = `echo 'dns: { records: [{ name: nas.example.com, address: 192.0.2.9 }] }' >>inventory.yaml`;
  expect(await request('bob', 'nas', record)).toContain('nas.example.com starts to resolve');
  const saved = await lab.read('operator', 'nas.plan');
  const stored = JSON.stringify({ 'carp-password': CARP_PASSWORD });
  const hashes = [CARP_PASSWORD, stored].map((text) => createHash('sha256').update(text).digest('hex'));
  for (const secret of [CARP_PASSWORD, ...hashes]) expect(saved).not.toContain(secret);

  const after = (change) => job(`${change}; ${ON_MERGE}`, { branch: 'nas', author: 'bob' });
  const edited = (script) => after(`sed '${script}' $PLAN >copy; PLAN=copy`);
  expect(await after('sed -i s/192.0.2.9/192.0.2.8/ inventory.yaml')).toMatchObject(
    refusal(/inventory has changed/),
  );
  expect(await after('mkdir -p templates/pf; echo pass >templates/pf/hook.hbs')).toMatchObject(
    refusal(/roles.*changed/),
  );
  expect(await after('export OCPGW_CARP_PASSWORD=other')).toMatchObject(refusal(/secret carp-password/));
  expect(await edited('s/"release": "[^"]*"/"release": "9.0.0"/')).toMatchObject(
    refusal(/version has changed/),
  );
  expect(await edited('s/starts to resolve/is harmless/')).toMatchObject(refusal(/edited or damaged/));

  const rules = await lab.read('gw2', '/etc/pf.conf');
  await lab.write('gw2', '/etc/pf.conf', `# A note.\n${rules}`);
  expect(await after(':')).toMatchObject(refusal(/gw2: the gateway has changed.*\/etc\/pf\.conf/));
  await lab.write('gw2', '/etc/pf.conf', rules);
  expect(await runs()).toHaveLength(1);
});

test("it outlasts a failover, a node's failure and another way to log in", async () => {
  await must('bob', 'ocpgw-provision failover --yes');
  await lab.backend('worker2', 'router', 'stopped');
  await must(
    'bob',
    `sed -i 's/host: 192.0.2.3, user: admin/host: gw2, user: root/' inventory.yaml; git commit -qam Login`,
  );
  expect(await merge('bob', 'nas')).toMatchObject({ status: 0 });
  expect((await lab.dig('lan-client', 'nas.example.com')).answers).toEqual(['192.0.2.9']);
});

test("an old copy does not undo a colleague's drain, and the nightly check finds it", async () => {
  await must('alice', 'git pull -q; ocpgw-provision drain worker1');
  expect((await as('alice', 'ocpgw-provision status')).stdout).toMatch(/drain, .* by alice@example\.com/);
  const lost = /drain by alice@example.com at \d{4}-.*nodes\.worker1\.drained/;
  expect(await as('bob', 'ocpgw-provision apply --yes')).toMatchObject(refusal(lost));
  expect(await as('bob', 'ocpgw-provision plan --out old.plan')).toMatchObject(refusal(lost));
  expect(await job(NIGHTLY)).toMatchObject({
    status: 2,
    stdout: expect.stringContaining('worker1 returns to the ocp ingress pool'),
    stderr: expect.stringMatching(lost),
  });
});

test('pull gives the inventory back, and a plan from it shows no change', async () => {
  const { status, stderr } = await as(
    'bob',
    'mkdir new; cd new; ocpgw-provision pull admin@gw2 --out inventory.yaml',
  );
  expect(status, stderr).toBe(0);
  expect(stderr).toContain('the secret carp.password, from $OCPGW_CARP_PASSWORD');
  expect(await lab.read('operator', 'bob/new/inventory.yaml')).toMatch(/worker1.*drained: true/);
  await must('bob/new', 'ocpgw-provision plan --check');
  expect(await as('bob', 'ocpgw-provision pull admin@gw2 --out inventory.yaml')).toMatchObject(
    refusal(/already exists/),
  );
});

test('--force says that it is meant, and the history tells who did what', async () => {
  await must('bob', 'ocpgw-provision plan --force --out meant.plan; ocpgw-provision apply --plan meant.plan');
  const commit = (await must('bob', 'git rev-parse HEAD')).trim();
  const all = await runs();
  expect(all).toMatchObject([
    { operator: 'bob@example.com', commit, dirty: false, summary: 'worker1 returns to the ocp ingress pool' },
    {
      operator: 'alice@example.com',
      command: 'drain',
      commit,
      dirty: true,
      who: expect.stringMatching(/^root@/),
    },
    {
      operator: 'bob@example.com',
      plannedBy: 'bob@example.com',
      summary: 'nas.example.com starts to resolve',
    },
    { operator: 'alice@example.com', summary: 'set up for ocp' },
  ]);
  expect(await must('bob', `ocpgw-provision snapshots --show ${all[2].id}`)).toMatch(
    /^\+.*local-data: "nas\.example/m,
  );
  expect(await must('bob', `ocpgw-provision snapshots --show ${all[3].id}`)).not.toContain(CARP_PASSWORD);
  expect(await job(NIGHTLY)).toMatchObject({ status: 0 });
});
