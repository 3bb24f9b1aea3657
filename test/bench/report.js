// Samples to medians and ratios, and those to text.
const SCENARIOS = { noChange: 'no change', oneNode: 'one node', firstApply: 'first apply' };

const rounded = (number) => Number(number.toPrecision(3));

function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return rounded((sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2);
}

function summary(samples, wanted) {
  const chosen = samples.filter((sample) => Object.keys(wanted).every((key) => sample[key] === wanted[key]));
  const of = (key) => chosen.map((sample) => sample[key] ?? 0);
  return {
    samples: chosen.length,
    seconds: median(of('seconds')),
    waited: median(of('waited')),
    roundTrips: median(of('roundTrips')),
    megabytes: rounded(Math.max(...of('megabytes'))),
  };
}

/** Each ratio is that of the setting where it is worst. */
export function results({ settings, samples, standIns, offline }) {
  const rows = Object.keys(SCENARIOS).flatMap((scenario) =>
    settings.map(({ pair, delay }) => {
      const [tool, ansible] = ['tool', 'ansible'].map((who) =>
        summary(samples, { who, scenario, pair, delay }),
      );
      const vsAnsible = rounded(ansible.seconds / tool.seconds);
      return { scenario, pair, delay, tool, ansible, vsAnsible, standIns: rounded(standIns[pair][scenario]) };
    }),
  );
  const floors = settings
    .filter(({ pair }) => !pair)
    .map(({ delay }) => ({ delay, ...summary(samples, { who: 'floor', delay }) }));
  const [node, help, render2, render20] = ['node', 'help', 'render2', 'render20'].map((who) =>
    summary(offline, { who }),
  );

  const vsAnsible = (name) =>
    Math.min(...rows.filter(({ scenario }) => scenario === name).map((row) => row.vsAnsible));
  const noChange = (pair, delay) =>
    summary(samples, { who: 'tool', scenario: 'noChange', pair, delay }).seconds;
  const worst = (ratio) => rounded(Math.max(...floors.map(ratio)));
  return {
    noChangeVsAnsible: vsAnsible('noChange'),
    oneNodeVsAnsible: vsAnsible('oneNode'),
    firstApplyVsAnsible: vsAnsible('firstApply'),
    noChangeVsFloor: worst(({ delay, seconds }) => noChange(false, delay) / seconds),
    pairVsSingle: worst(({ delay }) => noChange(true, delay) / noChange(false, delay)),
    helpVsNode: rounded(help.seconds / node.seconds),
    renderSeconds: render20.seconds,
    renderMegabytes: render20.megabytes,
    render20Vs2: rounded(render20.seconds / render2.seconds),
    rows,
    floors,
    offline: { node, help, render2, render20 },
  };
}

const TARGETS = [
  ['noChangeVsAnsible', 'no change: times faster than Ansible', 'at least', 10],
  ['oneNodeVsAnsible', 'one node: times faster than Ansible', 'at least', 3],
  ['firstApplyVsAnsible', 'first apply: times faster than Ansible', 'at least', 3],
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
  const targets = TARGETS.map(([key, name, bound, limit]) => {
    const met = bound === 'at least' ? figures[key] >= limit : figures[key] <= limit;
    return [name, figures[key], `${bound} ${limit}`, met ? 'met' : 'MISSED'];
  });
  return [
    'Medians, in seconds. The wait for relayd is not in the time of the tool; its stand-ins are.',
    table('apply|gateways|ms|tool|Ansible|ratio|wait|stand-ins|round trips|MB', applies),
    table('command|seconds|round trips|MB', others),
    table('in the worst setting|figure|target|', targets),
  ].join('\n\n');
}
