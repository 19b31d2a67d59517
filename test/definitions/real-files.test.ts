import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openAgents } from '../../src/index.ts';
import { outside } from '../support/outside.ts';
import { folderWith } from '../support/scenario.ts';

const archive = outside('data/agent-files.tar.gz');
const PLAIN_TOOLS = ['Read', 'Write', 'Edit', 'Glob', 'Grep', 'Bash', 'WebFetch', 'WebSearch'];

test.skipIf(!archive)(
  'real agent files load with their tools, or are skipped for a reason (skipped when they are absent)',
  () => {
    const [folder, HOME] = [folderWith(), folderWith()];
    execFileSync('tar', ['xzf', archive, '-C', folder, '--strip-components=1']);
    const counts = { loaded: 0, compared: 0 };
    for (const entry of readdirSync(folder, { withFileTypes: true }).filter((each) => each.isDirectory())) {
      const cwd = join(folder, entry.name);
      const store = openAgents({ cwd, env: { HOME }, managedDir: HOME });
      const agents = new Map(store.list().map((agent) => [agent.path, agent]));
      for (const file of readdirSync(cwd, { recursive: true }).filter(
        (name) => /\.(md|toml)$/.test(name) && !/(readme\.md|config\.toml)$/i.test(name),
      )) {
        const [path, text] = [join(cwd, file), readFileSync(join(cwd, file), 'utf8')];
        const agent = agents.get(path);
        if (file.endsWith('.toml') || /^\uFEFF?---/.test(text)) expect(agent, file).toBeDefined();
        else if (!agent) expect(store.diagnostics.map((diagnostic) => diagnostic.path)).toContain(path);
        counts.loaded += Number(Boolean(agent));
        if (/^(readonly: true|sandbox_mode = "read-only")/m.test(text.split(/\n---/)[0]))
          expect(agent.tools, file).not.toContain('Write');

        // Where a list holds nothing but plain names, the answer can be read straight off the file.
        const listed = /^tools: *\[?([\w, "']+)\]?\s*$/m.exec(text.split(/\n---/)[0])?.[1].match(/\w+/g);
        if (!agent || agent.permissionMode === 'plan' || !listed?.every((name) => PLAIN_TOOLS.includes(name))) continue;
        expect(new Set(agent.tools), file).toEqual(new Set(listed));
        counts.compared++;
      }
    }
    expect(counts.loaded).toBeGreaterThan(1500);
    expect(counts.compared).toBeGreaterThan(250);
  },
);
