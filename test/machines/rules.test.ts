import fc from 'fast-check';
import { expect, test } from 'vitest';
import { childMode, decide } from '../../machines/permissions.ts';
import { MAX_RETRIES, retryDelayMs } from '../../machines/retry.ts';
import { clip, didYouMean } from '../../machines/text.ts';

test.each([
  [{ kind: 'read', path: 'a.ts' }, 'allow allow allow allow'],
  [{ kind: 'read', path: null }, 'ask ask ask allow'],
  [{ kind: 'write', path: 'a.ts' }, 'deny ask allow allow'],
  [{ kind: 'write', path: '.github/ci.yml' }, 'deny ask allow allow'],
  [{ kind: 'write', path: '.git/hooks/pre-commit' }, 'deny ask ask allow'],
  [{ kind: 'write', path: 'sub/.Troupe/settings.json' }, 'deny ask ask allow'],
  [{ kind: 'write', path: null }, 'deny ask ask allow'],
  [{ kind: 'execute' }, 'deny ask ask allow'],
])('%o under plan, default, acceptEdits and bypassPermissions: %s', (access, verdicts) => {
  const modes = ['plan', 'default', 'acceptEdits', 'bypassPermissions'];
  expect(modes.map((mode) => decide({ mode, allowedTools: [] }, 'Tool', access).verdict).join(' ')).toBe(verdicts);
});

test('an allowed tool needs no approval, but stays denied to a read-only agent', () => {
  const verdict = (mode) => decide({ mode, allowedTools: ['Bash'] }, 'Bash', { kind: 'execute' }).verdict;
  expect([verdict('default'), verdict('plan')]).toEqual(['allow', 'deny']);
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

test('dontAsk denies whatever would ask, and a definition can make any call ask', () => {
  const verdict = (mode, own) => decide({ mode, allowedTools: [] }, 'Bash', { kind: 'execute' }, own).verdict;
  expect([verdict('dontAsk'), verdict('auto'), verdict('bypassPermissions', 'ask'), verdict('plan', 'ask')]).toEqual([
    'deny',
    'ask',
    'ask',
    'deny',
  ]);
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
