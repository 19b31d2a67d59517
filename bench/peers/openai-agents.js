import { readFile } from 'node:fs/promises';
import { Agent, OpenAIChatCompletionsModel, run, setTracingDisabled, tool } from '@openai/agents';
import OpenAI from 'openai';
import { z } from 'zod';

setTracingDisabled(true);
const model = new OpenAIChatCompletionsModel(new OpenAI({ apiKey: 'none' }), 'm');
const textTool = (name, field, execute) =>
  tool({
    name,
    description: name,
    parameters: z.object({ [field]: z.string() }),
    execute: (input) => execute(input[field]),
  });
const tools = [textTool('Read', 'file_path', (path) => readFile(path, 'utf8')), textTool('Agent', 'prompt', answer)];
const agent = new Agent({ name: 'worker', instructions: 'Do the task.', model, tools });

async function answer(task) {
  const result = await run(agent, task, { stream: true, maxTurns: 100 });
  for await (const _ of result);
  await result.completed;
  return result.finalOutput;
}

console.log(await answer(process.argv[2]));
