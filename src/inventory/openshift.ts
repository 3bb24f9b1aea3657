// Figures that OpenShift's documentation gives for the load balancer.

/** A failed API server must be out of its pool within this many seconds. */
export const REMOVAL_LIMIT = 30;

/** The routers report their health here. */
export const ROUTER_STATS_PORT = 1936;

/** Ironic provisions the hosts of `platform: baremetal`. Older releases run its inspector on a port of its own. */
export const ironicPorts = ({ inspector }: { inspector?: boolean }) => (inspector ? [6385, 5050] : [6385]);
