import picomatch, { type PicomatchOptions } from 'picomatch';
import { linearTest } from './linear-regex.ts';

type Matcher = (path: string) => boolean;
type Options = Pick<PicomatchOptions, 'dot' | 'nocase' | 'nonegate' | 'posix'>;

const MAX_KEPT = 100;
/** Rules are matched anew for each call, and a matcher gets faster with use. */
const kept = new Map<string, Matcher>();

/** Whether any of the globs matches. The answers are picomatch's, whose own matching can take for ever. */
export function globMatcher(globs: string[], options: Options): Matcher {
  const matchers = [...new Set(globs)].map((glob): Matcher => {
    const key = JSON.stringify([glob, options]);
    const test = kept.get(key) ?? linearTest(picomatch.makeRe(glob, options));
    if (kept.size >= MAX_KEPT) kept.clear();
    kept.set(key, test);
    return (path) => path === glob || test(path);
  });
  return (path) => path !== '' && matchers.some((matches) => matches(path));
}
