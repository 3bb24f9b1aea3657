// Samples to medians and ratios, and those to text.
const SCENARIOS = {
  noChange: 'no change',
  noChangeOverMaster: 'no change, ControlMaster',
  oneNode: 'one node',
  firstApply: 'first apply',
};

const rounded = (number) => Number(number.toPrecision(3));

function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return rounded((sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2);
}

const like = (wanted) => (each) => Object.keys(wanted).every((key) => each[key] === wanted[key]);

function summary(samples, wanted) {
  const chosen = samples.filter(like(wanted));
  if (chosen.length === 0) return undefined;
  const of = (key) => chosen.map((sample) => sample[key] ?? 0);
  return {
    samples: chosen.length,
    seconds: median(of('seconds')),
    waited: median(of('waited')),
    withoutOwn: chosen[0].own && median(chosen.map(({ seconds, own }) => seconds - own)),
    roundTrips: median(of('roundTrips')),
    megabytes: rounded(Math.max(...of('megabytes'))),
  };
}

const LARGE = {
  validate: ['validate: 2 and 20 clusters of 100 nodes', 2],
  noChange: ['apply, no change: the same', 2],
  pfConf: ['plan: 200 and 2,000 rules in pf.conf', 200],
  importJson: ['import: 50 and 500 nodes, as JSON', 50],
  importYaml: ['import: the same, as YAML', 50],
};

/** Each ratio is that of the setting where it is worst. */
export function results({ settings, samples, standIns, offline, large }) {
  const rows = Object.keys(SCENARIOS).flatMap((scenario) =>
    settings.map(({ pair, delay }) => {
      const [tool, replay] = ['tool', 'replay'].map((who) =>
        summary(samples, { who, scenario, pair, delay }),
      );
      // A ControlMaster is a setting of the tool's alone.
      const work = scenario.replace('OverMaster', '');
      const [ansible, pyinfra] = ['ansible', 'pyinfra'].map((who) =>
        summary(samples, { who, scenario: work, pair, delay }),
      );
      const [vsAnsible, vsPyinfra] = [ansible, pyinfra].map(
        (rival) => rival && rounded(rival.seconds / tool.seconds),
      );
      const floor = replay?.seconds ?? tool.withoutOwn;
      return {
        scenario,
        pair,
        delay,
        tool,
        ansible,
        pyinfra,
        vsAnsible,
        vsPyinfra,
        replay,
        floor,
        floorVsAnsible: rounded(ansible.seconds / floor),
        standIns: rounded(standIns[pair][work]),
      };
    }),
  );
  const floors = settings
    .filter(({ pair }) => !pair)
    .map(({ delay }) => ({ delay, ...summary(samples, { who: 'floor', delay }) }));
  const [node, help, render2, render20] = ['node', 'help', 'render2', 'render20'].map((who) =>
    summary(offline, { who }),
  );
  const sized = Object.fromEntries(large.map(({ who }) => [who, summary(large, { who })]));

  const vsAnsible = (wanted) => Math.min(...rows.filter(like(wanted)).map((row) => row.vsAnsible));
  const noChange = (pair, delay) =>
    summary(samples, { who: 'tool', scenario: 'noChange', pair, delay }).seconds;
  const worst = (ratio) => rounded(Math.max(...floors.map(ratio)));
  return {
    noChangeVsAnsible: vsAnsible({ scenario: 'noChange' }),
    noChangeOnLanVsAnsible: vsAnsible({ scenario: 'noChange', delay: 0 }),
    noChangeAt40VsAnsible: vsAnsible({ scenario: 'noChange', delay: 40 }),
    overMasterAt40VsAnsible: vsAnsible({ scenario: 'noChangeOverMaster', delay: 40 }),
    oneNodeVsAnsible: vsAnsible({ scenario: 'oneNode' }),
    firstApplyVsAnsible: vsAnsible({ scenario: 'firstApply' }),
    vsPyinfra: rows[0].pyinfra && Math.min(...rows.map(({ vsPyinfra }) => vsPyinfra)),
    largeChangeVsNoChange: rounded(sized.oneNode20.seconds / sized.noChange20.seconds),
    largeFloorVsNoChange: rounded(sized.oneNode20.withoutOwn / sized.noChange20.seconds),
    noChangeVsFloor: worst(({ delay, seconds }) => noChange(false, delay) / seconds),
    pairVsSingle: worst(({ delay }) => noChange(true, delay) / noChange(false, delay)),
    helpVsNode: rounded(help.seconds / node.seconds),
    renderSeconds: render20.seconds,
    renderMegabytes: render20.megabytes,
    render20Vs2: rounded(render20.seconds / render2.seconds),
    rows,
    floors,
    offline: { node, help, render2, render20 },
    large: sized,
  };
}

const TARGETS = [
  ['noChangeOnLanVsAnsible', 'no change, LAN: times faster than Ansible', 'at least', 15],
  ['noChangeAt40VsAnsible', 'no change, 40 ms: times faster than Ansible', 'at least', 12],
  ['overMasterAt40VsAnsible', 'the same over a ControlMaster', 'at least', 20],
  ['oneNodeVsAnsible', 'one node: times faster than Ansible', 'at least', 6],
  ['firstApplyVsAnsible', 'first apply: times faster than Ansible', 'at least', 3],
  ['vsPyinfra', 'any apply: times faster than pyinfra', 'at least', 1],
  ['largeChangeVsNoChange', '20 x 100: one node, times no change', 'at most', 3],
  ['noChangeVsFloor', 'no change: times the floor', 'at most', 2.5],
  ['pairVsSingle', 'no change: a pair, times one gateway', 'at most', 1.3],
  ['helpVsNode', '--help: times node -e 0', 'at most', 1.5],
  ['renderSeconds', 'render 20 x 100: seconds', 'at most', 2],
  ['renderMegabytes', 'render 20 x 100: MB', 'at most', 250],
  ['render20Vs2', 'render 20 x 100: times 2 x 100', 'at most', 10],
];

function table(heading, rows) {
  const cells = [heading.split('|'), ...rows.map((row) => row.map(String))];
  const pad = (cell, column) => cell.padEnd(Math.max(...cells.map((row) => row[column].length)));
  return cells.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

export function format(figures) {
  const both = (row, key) => `${Math.round(row.tool[key])} / ${Math.round(row.ansible[key])}`;
  const applies = figures.rows.map((row) => [
    SCENARIOS[row.scenario],
    row.pair ? 2 : 1,
    row.delay,
    row.tool.seconds,
    row.ansible.seconds,
    row.vsAnsible,
    row.pyinfra?.seconds ?? '',
    row.vsPyinfra ?? '',
    row.floor,
    row.floorVsAnsible,
    row.tool.waited,
    row.standIns,
    both(row, 'roundTrips'),
    both(row, 'megabytes'),
  ]);
  const { node, help, render2, render20 } = figures.offline;
  const others = [
    ...figures.floors.map((floor) => [`the floor, at ${floor.delay} ms`, floor]),
    ['node -e 0', node],
    ['--help', help],
    ['render 2 x 100', render2],
    ['render 20 x 100', render20],
  ].map(([name, { seconds, roundTrips, megabytes }]) => [name, seconds, roundTrips, Math.round(megabytes)]);
  const sizes = Object.entries(LARGE).map(([kind, [name, usual]]) => [
    name,
    ...[usual, 10 * usual].flatMap((size) => {
      const { seconds, megabytes } = figures.large[kind + size];
      return [seconds, Math.round(megabytes)];
    }),
  ]);
  const targets = TARGETS.map(([key, name, bound, limit]) => {
    if (figures[key] === undefined) return [name, '', `${bound} ${limit}`, 'not measured'];
    const met = bound === 'at least' ? figures[key] >= limit : figures[key] <= limit;
    return [name, figures[key], `${bound} ${limit}`, met ? 'met' : 'MISSED'];
  });
  return [
    'Medians, in seconds. The wait for relayd is not in the time of the tool; its stand-ins are.',
    table(
      'apply|gateways|ms|tool|Ansible|ratio|pyinfra|ratio|floor|ratio|wait|stand-ins|round trips|MB',
      applies,
    ),
    table('command|seconds|round trips|MB', others),
    table('input|seconds|MB|ten times: seconds|MB', sizes),
    table('in the worst setting|figure|target|', targets),
  ].join('\n\n');
}
