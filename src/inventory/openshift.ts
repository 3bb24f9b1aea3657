// Figures that OpenShift's documentation gives for the load balancer.

/** A failed API server must be out of its pool within this many seconds. */
export const REMOVAL_LIMIT = 30;

/** The routers report their health here. */
export const ROUTER_STATS_PORT = 1936;
