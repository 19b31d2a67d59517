import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_RETRIES, retryDelayMs } from '../../machines/calls/retry.ts';
import { childMode, decide, PERMISSION_MODES } from '../../machines/permissions.ts';
import { clip, didYouMean } from '../../machines/text.ts';

const verdict = (mode, access, more) =>
  decide({ mode, neverAsks: false }, { access, limit: 'allow', isApproved: false, ...more }).verdict;
const COMMAND = { kind: 'execute', harm: 'it might write' };

test.each([
  [{ kind: 'read', place: 'project' }, 'allow allow allow allow allow allow'],
  [{ kind: 'read', place: 'outside' }, 'ask deny ask ask ask allow'],
  [{ kind: 'read', place: 'secret' }, 'ask deny ask ask ask allow'],
  [{ kind: 'write', place: 'project' }, 'deny deny ask ask allow allow'],
  [{ kind: 'write', place: 'control' }, 'deny deny ask ask ask allow'],
  [{ kind: 'write', place: 'outside' }, 'deny deny ask ask ask allow'],
  [{ kind: 'write', place: 'off-limits' }, 'deny deny deny deny deny deny'],
  [COMMAND, 'deny deny ask ask ask allow'],
  [{ kind: 'external', isReadOnly: true }, 'ask deny ask ask ask allow'],
  [{ kind: 'external', isReadOnly: false }, 'deny deny ask ask ask allow'],
])('%o in each mode, strictest first: %s', (access, verdicts) => {
  expect(PERMISSION_MODES.map((mode) => verdict(mode, access)).join(' ')).toBe(verdicts);
});

test.each([
  ['allow', 'deny allow allow allow allow allow'],
  ['ask', 'deny deny ask ask ask ask'],
  ['deny', 'deny deny deny deny deny deny'],
])('a command that one rule allows and another says to %s: %s', (limit, verdicts) => {
  expect(PERMISSION_MODES.map((mode) => verdict(mode, COMMAND, { limit, isApproved: true })).join(' ')).toBe(verdicts);
});

test('a retry is never sooner than the server asked, and never unbounded', () => {
  const jitter = fc.double({ min: 0, max: 0.999, noNaN: true });
  const property = fc.property(
    fc.integer({ min: 1, max: MAX_RETRIES }),
    fc.nat(300_000),
    jitter,
    (failures, after, random) => {
      const delayMs = retryDelayMs(failures, after, random);
      return delayMs >= Math.max(after, 250) && delayMs <= after + 8000;
    },
  );
  fc.assert(property, { seed: 1 });
  expect([1, 2, 3, 4, 5, 6].map((failures) => retryDelayMs(failures, undefined, 0))).toEqual([
    250,
    500,
    1000,
    2000,
    4000,
    undefined,
  ]);
  expect(retryDelayMs(1, 1000, 0.5)).toBe(1125);
  expect(retryDelayMs(1, 3_600_000, 0)).toBeUndefined();
});

test('clipped text is bounded, and never holds half a character', () => {
  const property = fc.property(
    fc.string({ unit: 'grapheme', maxLength: 60 }),
    fc.integer({ min: 2, max: 40 }),
    (text, most) => {
      const clipped = clip(text, most);
      return clipped.isWellFormed() && (text.length <= most ? clipped === text : clipped.length < most + 40);
    },
  );
  fc.assert(property, { seed: 1 });
});

test('only a near name is suggested', () => {
  expect(didYouMean('Gerp', ['Glob', 'Grep'])).toBe(' Did you mean "Grep"?');
  expect(didYouMean('WebFetch', ['Glob', 'Grep'])).toBe('');
});

test.each([
  ['bypassPermissions', 'bypassPermissions', 'default', true, 'default'],
  ['default', 'default', 'acceptEdits', true, 'acceptEdits'],
  ['default', 'default', 'acceptEdits', false, 'default'],
  ['default', 'default', 'bypassPermissions', true, 'acceptEdits'],
  ['bypassPermissions', 'default', 'bypassPermissions', true, 'bypassPermissions'],
  ['bypassPermissions', 'plan', 'bypassPermissions', true, 'plan'],
  ['bypassPermissions', 'bypassPermissions', 'acceptEdits', false, 'acceptEdits'],
])('in a %s run, under a %s parent, %s (trusted: %s) gives %s', (run, parent, own, isTrusted, mode) => {
  expect(childMode(run, parent, own, isTrusted)).toBe(mode);
});
