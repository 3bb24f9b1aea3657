// The words of the `lab` command.
const USAGE = `usage: lab backend NODE|all api|mcs|router|extra|all up|unhealthy|stopped|silent
       lab reboot|kill|boot|console GATEWAY
       lab link GATEWAY silent|reset|restore
       lab cable GATEWAY INTERFACE in|out
       lab fill-disk|free-disk GATEWAY`;

export async function command(lab, [word, ...args]) {
  const [arity, action] =
    {
      backend: [3, lab.backend],
      reboot: [1, lab.reboot],
      kill: [1, lab.powerOff],
      boot: [1, lab.powerOn],
      console: [1, lab.console],
      link: [2, lab.link],
      cable: [3, lab.cable],
      'fill-disk': [1, lab.fillDisk],
      'free-disk': [1, lab.freeDisk],
    }[word] ?? [];
  if (args.length !== arity) throw new Error(USAGE);
  return (await action(...args)) ?? '';
}
