// Streams a run to a browser: `node examples/http-server.js`, then open the address that it prints.
// It runs offline unless TROUPE_MODEL names a model.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { createEngine } from 'troupe-engine';

// Any web page can send requests to loopback, so the address holds a secret.
const base = `/${randomUUID()}/`;
const PAGE = `<!doctype html><meta charset="utf-8"><title>Troupe</title><pre id="tree"></pre><pre id="answer"></pre>
<script>
  const source = new EventSource('events');
  source.addEventListener('agents', ({ data }) => {
    tree.textContent = JSON.parse(data).map((agent) => '  '.repeat(agent.depth) + agent.type + ' ' + agent.state).join('\\n');
  });
  source.addEventListener('result', ({ data }) => {
    source.close();
    answer.textContent = JSON.parse(data).text;
  });
</script>`;

const engine = await createEngine({ model: process.env.TROUPE_MODEL ?? 'sim' });

async function* eventsOf(run) {
  const event = (name, data) => `event: ${name}\ndata: ${engine.redact(JSON.stringify(data))}\n\n`;
  for await (const { snapshot } of run.updates()) yield event('agents', Object.values(snapshot.agents));
  yield event('result', await run.result);
}

const server = createServer((request, response) => {
  if (request.url === base) return response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE);
  if (request.url !== `${base}events`) return response.writeHead(404).end();
  const run = engine.run('Review src/, one subagent per file');
  // Nobody pays for a run that nobody watches.
  response.on('close', () => run.cancel()).writeHead(200, { 'content-type': 'text/event-stream' });
  return pipeline(eventsOf(run), response).catch(() => undefined);
});

server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}${base}`));
