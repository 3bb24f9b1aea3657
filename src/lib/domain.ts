/** Whether a name is a zone's own or lies below it. */
export const inZone = (name: string, zone: string) => name === zone || name.endsWith(`.${zone}`);
