import * as z from 'zod/mini';

/** Linux takes 128 KiB, and a read-only shell adds a little of its own. */
const MAX_BYTES = 100_000;

/** A text that is passed to a program as one argument. */
export const processArgument = z.string().check(
  z.refine((text) => Buffer.byteLength(text) <= MAX_BYTES, `it is over the limit of ${MAX_BYTES} bytes`),
  z.refine((text) => !text.includes('\0'), 'it holds a null character'),
);
