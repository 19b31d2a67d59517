import { readFile } from 'node:fs/promises';
import { Agent } from '@earendil-works/pi-agent-core';
import { streamSimple } from '@earendil-works/pi-ai/api/openai-completions';

const model = {
  id: 'm',
  name: 'm',
  api: 'openai-completions',
  provider: 'local',
  baseUrl: process.env.OPENAI_BASE_URL,
  input: ['text'],
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  contextWindow: 1_000_000,
  maxTokens: 8192,
};
const tool = (name, field, run) => ({
  name,
  label: name,
  description: name,
  parameters: { type: 'object', properties: { [field]: { type: 'string' } }, required: [field] },
  execute: async (_, input) => ({ content: [{ type: 'text', text: await run(input[field]) }], details: {} }),
});
const tools = [tool('Read', 'file_path', (path) => readFile(path, 'utf8')), tool('Agent', 'prompt', run)];

async function run(task) {
  const initialState = { systemPrompt: 'Do the task.', model, tools };
  const agent = new Agent({ initialState, streamFn: streamSimple, getApiKey: () => 'none' });
  await agent.prompt(task);
  return agent.state.messages.at(-1).content[0].text;
}

console.log(await run(process.argv[2]));
