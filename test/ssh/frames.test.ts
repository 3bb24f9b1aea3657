import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Frames } from '../../src/ssh/frames.ts';

test('frames come out whole, however the stream is cut', () => {
  const mark = '0123456789abcdef';
  const body = fc.oneof(
    fc.uint8Array({ maxLength: 60 }).map((bytes) => Buffer.from(bytes)),
    fc.nat(mark.length - 1).map((length) => Buffer.from(`\n${mark.slice(0, length)}`)),
  );
  const frame = fc.record({ body, tag: fc.constantFrom('', '0', '127') }, { noNullPrototype: true });
  const whole = (sent, size) => {
    const stream = Buffer.concat(sent.flatMap(({ body, tag }) => [body, Buffer.from(`${mark} ${tag}\n`)]));
    const frames = new Frames(mark);
    for (let at = 0; at < stream.length; at += size) frames.push(stream.subarray(at, at + size));
    expect(frames.complete).toEqual(sent);
    expect(frames.unfinished).toBe('');
  };
  fc.assert(fc.property(fc.array(frame), fc.integer({ min: 1, max: 100 }), whole), { seed: 1, numRuns: 300 });
});
