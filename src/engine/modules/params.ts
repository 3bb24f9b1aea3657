// Parameters that several modules take.
import ipaddr from 'ipaddr.js';
import * as z from 'zod';

export const path = z
  .string()
  .regex(/^(\/(?!\.\.?(\/|$))[^/\n\0]+)+$/, 'must be an absolute path without . or ..');

export const word = z.string().regex(/^\w[\w.-]*$/, 'must be letters, digits, _, . and -');

export const script = z.string().regex(/^[^\0]*$/, 'must not hold a NUL');

export const address = z
  .string()
  .refine(
    (text) => ipaddr.IPv4.isValidFourPartDecimal(text) || (ipaddr.IPv6.isValid(text) && !text.includes('%')),
    { message: 'must be an IP address', abort: true },
  )
  .transform((text) => ipaddr.parse(text).toString());

// The digits are octal however they are written: 644, 0644 or 0o644.
export const mode = z
  .union([z.string(), z.number().transform(String)])
  .pipe(
    z
      .string()
      .regex(
        /^(0o?)?0?[0-7]{3}$/,
        "must be octal permissions, such as '0644', without setuid, setgid or sticky bits",
      ),
  )
  .transform((digits) => `0${digits.slice(-3)}`);

export const ownership = {
  owner: word.default('root').describe('The user that owns it.'),
  group: word.default('wheel').describe('Its group.'),
};

export const oneLine = z.string().regex(/^[^\r\n\0]*$/, 'must be a single line');

export const presence = z.enum(['present', 'absent']).default('present');

/** user(8) would take a name of digits alone for a number. */
export const accountName = z
  .string()
  .regex(/^(?!\d+$)\w[\w.-]{0,30}$/, 'must be a name of at most 31 letters, digits, _, . and -');

export const accountId = z
  .int()
  .min(0)
  .max(2 ** 31 - 1);
