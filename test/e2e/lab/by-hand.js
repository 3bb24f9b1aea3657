// A load balancer written by hand, to test the lab without the product.
export const API = '192.0.2.70';
export const APPS = '192.0.2.75';

export const RELAYD_CONF = `interval 1
table <api> { 192.0.2.71 192.0.2.72 192.0.2.73 }
table <apps> { 192.0.2.71 192.0.2.72 192.0.2.73 }
redirect api {
	listen on ${API} port 6443
	pftag API
	forward to <api> port 6443 check tcp timeout 500
}
redirect apps {
	listen on ${APPS} port 80
	pftag APPS
	forward to <apps> port 80 check tcp timeout 500
}
`;

export const PF_CONF = `set skip on lo
block all
pass in proto tcp to port 22
pass quick on igc1 proto carp keep state (no-sync)
pass quick on igc2 proto pfsync keep state (no-sync)
anchor "relayd/*"
pass out quick on igc1 inet proto tcp from 192.0.2.0/24 tagged API nat-to ${API}
pass out quick on igc1 inet proto tcp from 192.0.2.0/24 tagged APPS nat-to ${APPS}
pass out on igc1
pass in proto { tcp udp } to port 53
`;

export async function installBalancer(lab, gateway) {
  await lab.write(gateway, '/etc/relayd.conf', RELAYD_CONF, 0o600);
  await lab.write(gateway, '/etc/pf.conf', PF_CONF);
  await lab.write(gateway, '/etc/sysctl.conf', 'net.inet.ip.forwarding=1\nnet.inet.carp.preempt=1\n');
  await lab.sh(gateway, 'rcctl enable relayd');
}
