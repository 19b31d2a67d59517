// The two ways in which /agents creates an agent. Both end in a preview, and write nothing before it is confirmed.
import { announce } from '../cli/agents-command.ts';
import { draftAgent, messageOf, oneLine, plural, type Scope } from '../index.ts';
import { type Desk, SCOPES } from './agent-actions.ts';
import { ask, choose, waitFor } from './dialogs.ts';
import type { Display } from './display.ts';
import { Selection } from './lists.ts';
import { askForModel } from './setup.ts';
import { bold, dim } from './style.ts';

interface Draft {
  scope: Scope;
  name: string;
  prompt: string;
  description: string;
  tools: string[];
  /** Empty to inherit. */
  model: string;
}

/** Resolves to what it changes, or to nothing to go back. */
type Step = (draft: Draft, title: string, desk: Desk) => Promise<Partial<Draft> | undefined>;

const TOOL_GROUPS: Record<string, string[]> = {
  Read: ['Read', 'Glob', 'Grep'],
  Edit: ['Edit', 'Write'],
  'Run commands': ['Bash'],
  'Use the web': ['WebFetch', 'WebSearch'],
  Delegate: ['Agent', 'AgentSwarm', 'AgentOutput', 'SendMessage'],
  'Plan, use skills': ['TodoWrite', 'Skill'],
};

const STEPS: Record<string, Step> = {
  location: async ({ scope: before }, title, { session }) => {
    const selected = SCOPES.findIndex(({ value }) => value === before);
    const scope = await choose(session.display, { title, choices: SCOPES, selected });
    return scope && { scope };
  },
  name: textStep('name', 'What it is called by, such as code-reviewer.'),
  'system prompt': textStep('prompt', 'Its instructions: the job, how to do it, and what to report.'),
  description: textStep('description', 'When to use it. Other agents read this to decide.'),
  tools: async (draft, title, { session }) => {
    const tools = await pickTools(session.display, title, draft.tools);
    return tools && { tools };
  },
  model: async (draft, title, { session: { display, options } }) => {
    const choices = [
      { label: 'Inherit', note: 'whichever model its parent has', value: false },
      { label: 'Pick one', note: draft.model, value: true },
    ];
    while (true) {
      const isPicked = await choose(display, { title, choices, selected: draft.model ? 1 : 0 });
      if (!isPicked) return isPicked === undefined ? undefined : { model: '' };
      const model = await askForModel(display, options, {});
      if (model) return { model };
    }
  },
  confirm: async (draft, title, desk) => {
    const choices = [{ label: 'Save', value: true }];
    let fault: string | undefined;
    do {
      const text = (fault ? `Not saved: ${fault}\n\n` : '') + preview(draft);
      if (!(await choose(desk.session.display, { title, text, choices }))) return undefined;
      fault = save(draft, desk);
    } while (fault);
    return {};
  },
};

export function createByHand(desk: Desk, scope: Scope, name = ''): Promise<boolean> {
  return walk({ scope, name, prompt: '', description: '', tools: TOOL_GROUPS.Read ?? [], model: '' }, desk);
}

export async function createFromWish(desk: Desk, scope: Scope): Promise<void> {
  const written = await haveWritten(desk);
  if (!written) return;
  const { description, prompt = '', tools = [] } = written.fields;
  const draft: Draft = { scope, name: written.name, description, prompt, tools: [tools].flat(), model: '' };
  const isTaken = desk.session.agents.list().some(({ name }) => name.toLowerCase() === draft.name.toLowerCase());
  let fault = isTaken ? 'its name is taken.' : undefined;
  // The draft was paid for, so only Esc on this screen discards it.
  while (true) {
    const text = (fault ? `It cannot be saved as it is: ${fault}\n\n` : '') + preview(draft);
    const choices = [
      ...(fault ? [] : [{ label: 'Save', value: true }]),
      { label: 'Change it step by step', value: false },
    ];
    const isAccepted = await choose(desk.session.display, { title: 'New agent', text, choices, escape: 'discard' });
    if (isAccepted === undefined) return;
    if (isAccepted) fault = save(draft, desk);
    if (isAccepted ? !fault : await walk(draft, desk)) return;
  }
}

/** After a failure it asks again, with the wish as it was typed. */
async function haveWritten({ session }: Desk): Promise<Awaited<ReturnType<typeof draftAgent>> | undefined> {
  const { display, options, model } = session;
  if (model === 'sim') throw new Error('sim cannot write an agent. Pick a real model with /model, or go step by step.');
  let [text, initial] = ['Say what it should do, and the model writes it.', ''];
  while (true) {
    const wish = await ask(display, { title: 'New agent', text, initial });
    if (!wish) return undefined;
    try {
      return await waitFor(display, `${model} is writing the agent…`, (signal) =>
        draftAgent(wish, { ...options, model, discover: true }, signal),
      );
    } catch (error) {
      [text, initial] = [messageOf(error), wish];
    }
  }
}

/** Resolves to whether the agent was saved. */
async function walk(draft: Draft, desk: Desk): Promise<boolean> {
  const steps = Object.entries(STEPS);
  for (let index = 0; index < steps.length; ) {
    const [name, step] = steps[index] ?? [];
    if (!step) return false;
    const change = await step(draft, `New agent, step ${index + 1} of ${steps.length}: ${name}`, desk);
    Object.assign(draft, change);
    index += change ? 1 : -1;
  }
  return true;
}

/** Returns what stood in the way, if anything. */
function save({ scope, name, model, ...fields }: Draft, desk: Desk): string | undefined {
  const { agents, options } = desk.session;
  try {
    announce(agents.create(name, { ...fields, ...(model && { model }) }, scope), { ...desk, options });
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function textStep(field: 'name' | 'prompt' | 'description', text: string): Step {
  return async (draft, title, { session: { display, agents } }) => {
    const check = (name: string): void => {
      const taken = agents.list().find((agent) => agent.name.toLowerCase() === name.toLowerCase());
      if (taken) throw new Error(`There is a ${taken.source} agent of that name. Pick another.`);
      agents.pathFor(name, draft.scope);
    };
    const onBack = (typed: string): void => {
      draft[field] = typed;
    };
    const answer = await ask(display, {
      title,
      text,
      initial: draft[field],
      onBack,
      ...(field === 'name' && { check }),
    });
    return answer === undefined ? undefined : { [field]: answer };
  };
}

function pickTools(display: Display, title: string, initial: string[]): Promise<string[] | undefined> {
  const chosen = new Set(initial);
  const selection = new Selection();
  const groups = Object.entries(TOOL_GROUPS);
  const singles = [...new Set([...Object.values(TOOL_GROUPS).flat(), ...initial])];
  let showsEach = false;

  function box(label: string, tools: string[]): { label: string; act(): void } {
    const count = tools.filter((tool) => chosen.has(tool)).length;
    const isAll = count === tools.length;
    return {
      label: `[${isAll ? 'x' : count > 0 ? '-' : ' '}] ${label}`,
      act() {
        for (const tool of tools) chosen[isAll ? 'delete' : 'add'](tool);
      },
    };
  }

  return display.show<string[]>((close) => {
    const rows = (): { label: string; act(): void }[] => [
      { label: `Go on with ${plural(chosen.size, 'tool')}`, act: () => close([...chosen]) },
      ...groups.map(([name, tools]) => box(name.padEnd(18) + dim(tools.join(', ')), tools)),
      { label: showsEach ? 'Hide single tools' : 'Show single tools', act: () => (showsEach = !showsEach) },
      ...(showsEach ? singles.map((tool) => box(oneLine(display.redact(tool)), [tool])) : []),
    ];
    return {
      draw: (size) => ({
        panel: [bold(title), '', ...selection.draw(rows(), size.rows - 2, ({ label }) => label)],
        hints: '↑↓ move · Enter or Space choose · Esc back',
      }),
      press(key) {
        if (key.name === 'escape') close();
        else if (key.name === 'enter' || key.text === ' ') rows()[selection.index]?.act();
        else selection.press(key, rows().length);
      },
    };
  });
}

function preview({ name, scope, tools, model, description, prompt }: Draft): string {
  return [
    `Name      ${name}`,
    `Location  ${SCOPES.find(({ value }) => value === scope)?.label}`,
    `Tools     ${tools.join(', ') || 'none'}`,
    `Model     ${model || 'inherited'}`,
    `\nDescription\n${description}`,
    `\nSystem prompt\n${prompt}`,
  ].join('\n');
}
