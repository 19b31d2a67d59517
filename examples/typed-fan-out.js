// One agent for each file, with a tool of the host's own and results that zod has checked.
// It runs offline. For a real model, put `model: 'anthropic/claude-sonnet-5'` in place of the script.
import { createEngine, defineTool, filesMatching } from 'troupe-engine';
import { scriptedModel } from 'troupe-engine/testing';
import { z } from 'zod';

const owners = new Map([['src/db.js', 'storage team']]);
const owner = defineTool({
  name: 'Owner',
  description: 'Say which team owns a file.',
  input: z.object({ path: z.string() }),
  readOnly: true,
  run: ({ path }) => owners.get(path) ?? 'nobody',
});

const script = scriptedModel({
  'Who owns': [
    ({ task }) => ({ calls: [{ name: 'Owner', input: { path: /"(.*)"/.exec(task)[1] } }] }),
    ({ results }) => JSON.stringify({ team: results[0].text }),
  ],
});

const engine = await createEngine({ ...script.options, tools: [owner] });
const schema = z.object({ team: z.string() });
const { items } = await engine.map('Who owns "{item}"?', await filesMatching('src/*.{js,ts}'), { schema }).result;
for (const { item, status, output } of items) console.log(item, status, output?.team);
await engine.close();
