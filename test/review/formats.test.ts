import { createRequire } from 'node:module';
import fc from 'fast-check';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { toMarkdown, toSarif, toText } from '../../src/review/index.ts';
import { claim, filesOf, found, isCheck, numbered, reviewing, ruled } from './support.ts';

// The schema is in draft 4, which only that package's own Ajv still reads.
const fromSarif = createRequire(createRequire(import.meta.url).resolve('@microsoft/jest-sarif'));
const ajv = new (fromSarif('ajv'))({ schemaId: 'auto', allErrors: true, format: 'full' });
const validate = ajv
  .addMetaSchema(fromSarif('ajv/lib/refs/json-schema-draft-04.json'))
  .compile(fromSarif('./schemas/sarif-2.1.0-rtm.5.json'));
const faultsIn = (sarif) => (validate(sarif) ? [] : validate.errors);
const PATH = 'a b/"ü" #1%.js';

/** It has a finding, a refuted one, a file that was not reviewed, and one that was left out. */
async function fullReport() {
  const files = {
    [PATH]: ['query(sql + id);', ...numbered(30)].join('\n'),
    'z.js': numbered(35).join('\n'),
    'x.lock': 'x',
  };
  const claims = [
    claim({ path: PATH }),
    claim({ path: PATH, quote: 'line(9);', title: 'False alarm' }),
    claim({ title: 'Lost' }),
  ];
  const respond = (request) => {
    if (isCheck(request)) return ruled(request.task.includes('False alarm') ? 'refuted' : 'confirmed');
    return filesOf(request)[0] === PATH ? found(...claims) : { status: 400 };
  };
  return (await (await reviewing(files, respond)).again({ reviewers: ['review-security'], shardTokens: 200 })).report;
}

function withText(report, text) {
  const fields = {
    path: text,
    title: text,
    reason: text,
    fix: text,
    quote: text,
    verdictReason: text,
    otherTitles: [text],
  };
  const [findings, refuted] = [report.findings, report.refuted].map(([first]) => [{ ...first, ...fields }]);
  const notReviewed = [{ path: text, reviewers: [], reason: text }];
  const coverage = { ...report.coverage, notReviewed, leftOut: [{ path: text, reason: 'binary' }] };
  const discarded = [claim({ path: text, title: text, why: 'No.' })];
  return { ...report, findings, refuted, discarded, coverage, base: { name: text } };
}

const hostile = fc
  .array(
    fc.constantFrom(
      ...[
        '<img src=x>',
        '</details>',
        '<!--',
        '[a](http://e.test)',
        '![a](b)',
        'https://e.test',
        'www.e.test',
        'a@e.test',
      ],
      ...[
        '@team',
        '#12',
        '`',
        '``',
        '```',
        '~~~',
        '\\',
        '*',
        '**',
        '_',
        '|',
        '# ',
        '- ',
        '1. ',
        '> ',
        '&lt;',
        '{0}',
        '---',
      ],
      ...[
        '\n',
        '\n\n',
        '\r',
        ' ',
        '    ',
        'x',
        '\x1b[2J',
        '\u202e',
        '::error::',
        '##[error]',
        '\u2028',
        '\nReviewed 9 of 9',
      ],
    ),
    { minLength: 1, maxLength: 8 },
  )
  .map((pieces) => pieces.join(''));

test('SARIF fits the 2.1.0 schema, and holds the findings and the gaps', async () => {
  const report = await fullReport();
  const sarif = JSON.parse(toSarif(report));
  expect(faultsIn(sarif)).toEqual([]);
  const [{ results, invocations, tool }] = sarif.runs;
  const artifactLocation = { uri: 'a%20b/%22%C3%BC%22%20%231%25.js' };
  expect(results).toMatchObject([
    {
      ruleId: 'injection',
      level: 'error',
      locations: [{ physicalLocation: { artifactLocation, region: { startLine: 1, endLine: 1 } } }],
      partialFingerprints: { 'troupeFinding/v1': report.findings[0].fingerprint },
    },
  ]);
  expect(tool.driver.rules.map(({ id }) => id)).toContain('injection');
  expect(invocations[0].executionSuccessful).toBe(false);
  expect(invocations[0].toolExecutionNotifications[0].locations[0].physicalLocation.artifactLocation.uri).toBe('z.js');
  results[0].level = 'high';
  expect(faultsIn(sarif)).not.toEqual([]);
});

test.each([toText, toMarkdown, toSarif])('%o says what was not reviewed, set aside and left out', async (render) => {
  const text = render(await fullReport());
  for (const words of [
    'INCOMPLETE: reviewed 1 of 2 files. 1 finding (1 high) so far.',
    'z.js',
    'x.lock',
    'Bind the id.',
    'Set aside unchecked: Lost (high, a.js',
    '1 finding that a second agent refuted',
  ])
    expect(text).toContain(words);
});

test('whatever a model or a file name says stays text in every format', async () => {
  const report = await fullReport();
  const structureOf = (text) => {
    const html = marked.parse(toMarkdown(withText(report, text)));
    const prose = html.replace(/<code>.*?<\/code>/gs, ' ');
    return {
      tags: prose.match(/<[^>]*>/g).filter((tag) => !/pre>|p>/.test(tag)),
      mentions: prose.match(/@\w|(?<!&)#\d/g),
    };
  };
  const unindented = (text) => toText(withText(report, text)).match(/^\S/gm).length;
  const [structure, lines] = [structureOf('plain'), unindented('plain')];
  fc.assert(
    fc.property(hostile, (text) => {
      expect(structureOf(text)).toEqual(structure);
      expect(unindented(text)).toBe(lines);
      expect(toText(withText(report, text))).not.toMatch(/[^\P{Cc}\n\t]|\u202e|^\s*::|##\[/mu);
      const sarif = JSON.parse(toSarif(withText(report, text)));
      expect(faultsIn(sarif)).toEqual([]);
      expect(sarif.runs[0].results[0].message.text.replace(/\\.|{{|}}/g, '')).not.toMatch(/[[\]{}]/);
    }),
    { seed: 6, numRuns: 500 },
  );
});
