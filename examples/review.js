// Reviews ./src with a tool of the host's own. It runs offline unless TROUPE_MODEL names a model.
import { createEngine, defineTool } from 'troupe-engine';
import { z } from 'zod';

const owners = new Map([['src', 'platform team']]);

const owner = defineTool({
  name: 'Owner',
  description: 'Say which team owns a top-level folder.',
  input: z.object({ folder: z.string() }),
  readOnly: true,
  run: ({ folder }) => owners.get(folder) ?? 'nobody',
});

const engine = await createEngine({ model: process.env.TROUPE_MODEL ?? 'sim', tools: [owner] });
const run = engine.run('Review src/, one subagent per file');

for await (const event of run.events()) {
  if (event.type === 'agent_ended') console.log(event.agentId, event.agent.status);
}

console.log((await run.result).text);
await engine.close();
