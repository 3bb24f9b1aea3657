/** A stand-in's complaint: the whole line for stderr, and exit status 1. */
export class Failure extends Error {}

export const unmodelled = (program, what) => new Failure(`${program}: the lab does not model ${what}`);
