import { dirname, join } from 'node:path';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { filesMatching, oneLine, type RunOptions, type Settings, TroupeError } from '../../index.ts';
import { planReview, startReview } from '../../review/index.ts';
import type { ServerOptions } from '../channel.ts';
import { type Answer, answerOfReview, answerOfRun } from './answers.ts';
import { Bounds } from './bounds.ts';
import {
  type MapInput,
  mapInput,
  moreInput,
  type ReviewInput,
  type RunInput,
  reviewInput,
  runInput,
} from './inputs.ts';
import type { Jobs } from './jobs.ts';
import type { Pages } from './pages.ts';
import type { Call } from './progress.ts';

interface Host {
  options: ServerOptions;
  settings: Settings;
  jobs: Jobs;
  pages: Pages;
}

type Handler<Input> = (input: Input, call: Call) => Promise<CallToolResult>;

const ABOUT = {
  run: 'Delegate a task to a Troupe agent, which works in the project with its own tools and context and can split the work among parallel subagents. Returns its answer, or what it had so far and why it stopped.',
  map: 'Do one task for each of many items or files, with one agent an item, in parallel. Returns the answer for each, and names those that did not complete.',
  review:
    "Review code with parallel read-only agents, and check each finding with a second agent. Without arguments it reviews the branch's changes. Returns the findings, and names every file that was not reviewed.",
  agents: 'List the agents that "run", "map" and "review" can use, and what each is for.',
  more: 'Get the next part of a result that was cut short.',
};
const MAX_OPEN_CALLS = 1000;
const LOOKS = { readOnlyHint: true, openWorldHint: false };

/** The SDK turns whatever a tool throws into an error result with its message. */
export function registerTools(mcp: McpServer, host: Host): void {
  const { pages } = host;
  let openCalls = 0;
  function handlerOf<Input>(work: (host: Host, input: Input, call: Call) => Promise<Answer>): Handler<Input> {
    return async (input, call) => {
      if (openCalls >= MAX_OPEN_CALLS)
        throw new TroupeError('INVALID_TASK', `${MAX_OPEN_CALLS} calls are open. Wait for one to end, or use "map".`);
      openCalls++;
      return pages.first(await work(host, input, call).finally(() => openCalls--));
    };
  }
  mcp.registerTool('run', { description: ABOUT.run, inputSchema: runInput }, handlerOf(run));
  mcp.registerTool('map', { description: ABOUT.map, inputSchema: mapInput }, handlerOf(map));
  mcp.registerTool(
    'review',
    { description: ABOUT.review, inputSchema: reviewInput, annotations: { readOnlyHint: true } },
    handlerOf(review),
  );
  mcp.registerTool('agents', { description: ABOUT.agents, annotations: LOOKS }, () => pages.first(listAgents(host)));
  mcp.registerTool('more', { description: ABOUT.more, inputSchema: moreInput, annotations: LOOKS }, ({ cursor }) =>
    pages.next(cursor),
  );
}

async function run({ options, settings, jobs }: Host, input: RunInput, call: Call): Promise<Answer> {
  const { prompt, agent, jsonSchema, ...asked } = input;
  const bounds = new Bounds(options, settings);
  bounds.checkTask(prompt);
  if (agent !== undefined) bounds.checkAgent(agent);
  const done = await jobs.carryOut(call, asked, (engine, limits) => ({
    run: engine.run(prompt, { agent, jsonSchema, ...limits } as RunOptions),
  }));
  return answerOfRun(await done.run.result, done.warnings);
}

async function map({ options, settings, jobs }: Host, input: MapInput, call: Call): Promise<Answer> {
  const { prompt, items: listed = [], glob, agent = settings.agent ?? 'general-purpose', jsonSchema, ...asked } = input;
  if ((input.items === undefined) === (glob === undefined))
    throw new TroupeError('INVALID_TASK', 'Give either "items" or "glob".');
  const bounds = new Bounds(options, settings);
  bounds.checkAgent(agent);
  const items = glob === undefined ? listed : await filesFor(glob, bounds);
  const maxAgents = bounds.checkItems(items.length);
  const done = await jobs.carryOut(call, asked, (engine, limits) => ({
    run: engine.map(prompt, items, { agent, jsonSchema, maxAgents, ...limits } as RunOptions),
  }));
  return answerOfRun(await done.run.result, done.warnings);
}

async function filesFor(glob: string, bounds: Bounds): Promise<string[]> {
  bounds.checkPath(glob);
  const mayRead = await bounds.readingRule();
  const files = await filesMatching(glob, { cwd: bounds.project, env: { HOME: process.env.HOME } });
  return files.filter((file) => mayRead(join(bounds.project, file)));
}

async function review({ options, settings, jobs }: Host, input: ReviewInput, call: Call): Promise<Answer> {
  const { paths, base, exclude, reviewers, refute, ...asked } = input;
  const bounds = new Bounds(options, settings);
  for (const path of paths ?? []) bounds.checkPath(path);
  const cacheDir = join(dirname(options.journalDir), 'reviews');
  const plan = await planReview({
    ...options,
    cacheDir,
    paths,
    base,
    exclude,
    reviewers,
    refute,
  });
  const maxAgents = bounds.checkReview(plan);
  const done = await jobs.carryOut(call, asked, (engine, limits) =>
    startReview(engine, plan, { maxAgents, ...limits }),
  );
  return answerOfReview(await done.report, done.warnings);
}

function listAgents({ options, settings }: Host): Answer {
  const agents = new Bounds(options, settings).agents.map(({ name, description, tools }) => ({
    name,
    description,
    tools,
  }));
  const text = agents.map(({ name, description }) => `- ${name}: ${oneLine(description)}`).join('\n');
  return {
    text: text || 'This server offers no choice of agents.',
    isError: false,
    notes: [],
    facts: {},
    details: { agents },
  };
}
