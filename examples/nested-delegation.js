// An experiment: agents that split their work in three for as long as they may. What does each depth limit cost?
import { createEngine, totalTokens } from 'troupe-engine';
import { scriptedModel } from 'troupe-engine/testing';

const splitter = { description: 'Splits its work.', prompt: 'Delegate in three parts if you can.', tools: 'Agent' };
const script = scriptedModel(({ task, turn, tools }) => {
  if (turn > 0 || !tools.some(({ name }) => name === 'Agent')) return 'Done.';
  const parts = ['a', 'b', 'c'].map((part) => ({ prompt: `${task}.${part}`, subagent_type: 'splitter' }));
  return { calls: parts.map((input) => ({ name: 'Agent', input })) };
});

const engine = await createEngine({ ...script.options, agents: { splitter } });
for (const maxDepth of [0, 1, 2, 3]) {
  const { agents, usage } = await engine.run('work', { agent: 'splitter', maxDepth }).result;
  console.log(`depth ${maxDepth}: ${agents.length} agents, ${totalTokens(usage)} tokens`);
}
await engine.close();
