export const TOPICS = ['service', 'access', 'inventory'] as const;

/** One sentence of a plan's summary. */
export interface Effect {
  topic: (typeof TOPICS)[number];
  text: string;
}
