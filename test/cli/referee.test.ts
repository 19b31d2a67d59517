// A second opinion on the requests, from a strict server that shares no code with this project.
import { describe, expect, onTestFinished, test } from 'vitest';
import { troupe } from '../support/command.ts';
import { outside } from '../support/outside.ts';
import { folderWith } from '../support/scenario.ts';

/** The formats that it speaks. */
const MODELS = ['anthropic/m', 'openai-compatible/m'];
const folder = outside('referee');

describe.skipIf(!folder)('the referee (skipped when it is absent)', () => {
  test.each(MODELS)(
    'finds no invalid request in a nested run on %s, with reasoning, faults and a wrap-up',
    async (model) => {
      const [{ startReferee }, { prompt }] = await Promise.all(
        ['server', 'script'].map((name) => import(`${folder}/${name}.mjs`)),
      );
      const referee = await startReferee({ cache: true });
      onTestFinished(referee.close);
      const leaf = {
        thinking: true,
        steps: [
          { read: 'a.txt', tokens: 9, faults: ['cut', 'truncate'] },
          { tool: 'Nothing', faults: [529] },
        ],
      };
      const endless = { thinking: true, steps: [{ read: 'a.txt' }], repeat: 99 };
      const task = prompt({
        steps: [
          { fan: 2, child: { steps: [{ fan: 2, child: leaf }] } },
          { fan: 1, from: 2, type: 'brief', child: endless },
        ],
      });
      const { stdout } = await troupe(
        ['run', task, '--model', model, '--agents', '{"brief":{"description":"b","maxTurns":3}}'],
        {
          cwd: folderWith({ 'a.txt': 'text' }),
          env: { ANTHROPIC_BASE_URL: referee.url, ANTHROPIC_API_KEY: 'key', OPENAI_BASE_URL: `${referee.url}/v1` },
        },
      );
      expect(referee.stats()).toMatchObject({ violations: [], faults: 12 });
      expect(stdout).toContain('done[root]=8');
    },
  );
});
