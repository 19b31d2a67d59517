import { readFile } from 'node:fs/promises';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { stepCountIs, streamText, tool } from 'ai';
import { z } from 'zod';

const model = createOpenAICompatible({ name: 'local', baseURL: process.env.OPENAI_BASE_URL, includeUsage: true })('m');
const tools = {
  Read: tool({
    inputSchema: z.object({ file_path: z.string() }),
    execute: ({ file_path }) => readFile(file_path, 'utf8'),
  }),
  Agent: tool({ inputSchema: z.object({ prompt: z.string() }), execute: ({ prompt }) => run(prompt) }),
};

async function run(prompt) {
  return await streamText({ model, tools, prompt, system: 'Do the task.', stopWhen: stepCountIs(100) }).text;
}

console.log(await run(process.argv[2]));
