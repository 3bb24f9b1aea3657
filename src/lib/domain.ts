/** Whether a name is a zone's own or lies below it. */
export const inZone = (name: string, zone: string) => name === zone || name.endsWith(`.${zone}`);

/** A text as the data of a TXT record: quoted strings of up to 255 bytes, with all but plain characters as `\DDD`. */
export function txtData(text: string): string {
  const escaped = (byte: string) => `\\${String(byte.charCodeAt(0)).padStart(3, '0')}`;
  const strings =
    Buffer.from(text)
      .toString('latin1')
      .match(/.{1,255}/gs) ?? [];
  return strings.map((bytes) => `"${bytes.replace(/[^\w =.,:;+/@~?!*-]/g, escaped)}"`).join(' ');
}
