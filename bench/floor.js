// The least that the job can cost: one thread, no checks, no retries and no log.
import { readFile } from 'node:fs/promises';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';

const tool = (name, field) => ({
  type: 'function',
  function: { name, parameters: { type: 'object', properties: { [field]: { type: 'string' } } } },
});
const tools = [tool('Read', 'file_path'), tool('Agent', 'prompt')];

async function complete(messages) {
  const response = await new Promise((resolve) => {
    request(`${process.env.OPENAI_BASE_URL}/chat/completions`, { method: 'POST' }, resolve).end(
      JSON.stringify({ model: 'm', stream: true, tools, messages }),
    );
  });
  if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}`);
  const reply = { role: 'assistant', content: '', tool_calls: [] };
  for (const event of (await text(response)).split('\n\n')) {
    const delta = event.startsWith('data: {') && JSON.parse(event.slice(6)).choices[0]?.delta;
    reply.content += delta?.content ?? '';
    for (const { index, ...call } of delta?.tool_calls ?? []) {
      if (call.id) reply.tool_calls[index] = call;
      else reply.tool_calls[index].function.arguments += call.function.arguments;
    }
  }
  return reply;
}

async function agent(task) {
  const messages = [{ role: 'user', content: task }];
  while (true) {
    const reply = await complete(messages);
    if (reply.tool_calls.length === 0) return reply.content;
    const results = reply.tool_calls.map(async ({ id, function: call }) => {
      const { file_path, prompt } = JSON.parse(call.arguments);
      return { role: 'tool', tool_call_id: id, content: await (prompt ? agent(prompt) : readFile(file_path, 'utf8')) };
    });
    messages.push(reply, ...(await Promise.all(results)));
  }
}

console.log(await agent(process.argv[2]));
