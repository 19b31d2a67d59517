// Whatever the task says, `sim` reviews the paths that it names: list them, delegate or read, then report.
import {
  callsOf,
  type JsonObject,
  type Message,
  type ToolResult,
  type ToolSchema,
  textOf,
} from '../../machines/conversation.ts';
import { PATTERNS } from './sim-patterns.ts';
import { reviewAnswer } from './sim-review.ts';

type Call = { name: string; input: JsonObject };
type Step = Call & ToolResult;

const MAX_FILES = 200;
const WAS_CUT = /^\[… [^\n]* …\]$| \[…\]$(?!\n)/m;

/** The next calls, or the final answer. */
export function nextMove(history: Message[], tools: ToolSchema[], system: string): Call[] | string {
  const task = history[0]?.role === 'user' ? history[0].text : '';
  const answer = reviewAnswer(task, system);
  if (answer) return `Pattern rules, not a model.\n\`\`\`json\n${answer}\n\`\`\``;
  const steps = stepsOf(history);
  const calls = steps.length === 0 ? openingCalls(task, tools) : followingCalls(steps, history, tools);
  const possible = calls.filter((call) => tools.some(({ name }) => name === call.name));
  return possible.length > 0
    ? possible
    : [
        report([...summariesIn(history), ...steps]),
        ...new Set(calls.map(({ name }) => `! The review is unfinished: ${name} was not available`)),
      ].join('\n');
}

function stepsOf(history: Message[]): Step[] {
  const calls = history.flatMap((message) => (message.role === 'assistant' ? callsOf(message.parts) : []));
  const results = history.flatMap((message) => (message.role === 'user' ? message.results : []));
  return results.map((result, position) => ({ name: '', input: {}, ...calls[position], ...result }));
}

/** Its summary is its report so far, and is read like a child's. */
function summariesIn(history: Message[]): Step[] {
  const texts = history.map((message) => (message.role === 'assistant' ? textOf(message.parts) : ''));
  return texts.filter(Boolean).map((text) => ({ name: 'Agent', input: {}, callId: '', text, isError: false }));
}

function openingCalls(task: string, tools: ToolSchema[]): Call[] {
  const file = /^Review the file (.+)$/.exec(task)?.[1];
  if (file) return [read(file)];
  const paths = [...new Set(task.match(/[\p{L}\p{N}_./-]*(?:\/[\p{L}\p{N}_./-]*|\w\.[a-z]{1,5}\b)/gu))];
  const targets = paths.map((path) => path.replace(/(?<=[^.])\.$/, ''));
  const delegates = targets.length > 1 && tools.some(({ name }) => name === 'Agent');
  if (delegates) return targets.map((path) => delegate('general-purpose', path, `Review ${path}`));
  return (targets.length > 0 ? targets : ['.']).map((path) => ({ name: 'Glob', input: { pattern: '*', path } }));
}

function followingCalls(steps: Step[], history: Message[], tools: ToolSchema[]): Call[] {
  const last = history.at(-1);
  const latest = steps.slice(steps.length - (last?.role === 'user' ? last.results.length : 0));
  const mayDelegate = tools.some(({ name }) => name === 'Agent');
  const reviews = listedFiles(latest)
    .slice(0, MAX_FILES)
    .map((file) => (mayDelegate ? delegate('Explore', file, `Review the file ${file}`) : read(file)));
  const nextPages = latest.flatMap(({ name, input, text }) => {
    const offset = name === 'Read' && /Read on with offset (\d+)\.\]$/.exec(text.slice(-40))?.[1];
    return offset ? [read(String(input.file_path), Number(offset))] : [];
  });
  return [...reviews, ...nextPages];
}

function listedFiles(steps: Step[]): string[] {
  const lines = steps.flatMap(({ name, text, isError }) => (name === 'Glob' && !isError ? text.split('\n') : []));
  return lines.filter((line) => line !== 'No matches.' && !/^\[.*\.\]$/.test(line));
}

function read(file_path: string, offset?: number): Call {
  return { name: 'Read', input: { file_path, ...(offset && { offset }) } };
}

function delegate(subagent_type: string, description: string, prompt: string): Call {
  return { name: 'Agent', input: { description, subagent_type, prompt } };
}

function report(steps: Step[]): string {
  const lines = steps.flatMap(findingsOf);
  const unread = listedFiles(steps).length - MAX_FILES;
  if (unread > 0) lines.push(`! ${unread} or more files were left out: sim takes ${MAX_FILES} a folder`);
  if (steps.some(({ text }) => WAS_CUT.test(text)))
    lines.push('! Some results were cut to fit, and sim does not read on');
  const ownFiles = new Set(
    steps.filter((step) => step.name === 'Read' && !step.isError).map((step) => step.input.file_path),
  );
  const reported = steps.map(({ name, text }) =>
    Number((name === 'Agent' && /Files read: (\d+)/.exec(text)?.[1]) || 0),
  );
  const files = reported.reduce((sum, count) => sum + count, ownFiles.size);
  const flagged = lines.filter((line) => line.startsWith('- ')).length;
  return [`Pattern rules, not a model. Files read: ${files}. Lines flagged: ${flagged}.`, ...lines].join('\n');
}

function findingsOf({ name, input, text, isError }: Step): string[] {
  const lines = text.split('\n');
  const fault = isError
    ? [`! ${input.file_path ?? input.description ?? input.path} was not reviewed: ${lines[0]}`]
    : [];
  if (name === 'Agent') return [...fault, ...lines.filter((line) => /^[-!] /.test(line))];
  if (name !== 'Read' || isError) return fault;
  return lines.flatMap((line) =>
    PATTERNS.filter(({ pattern }) => pattern.test(line)).map(
      ({ concern }) => `- ${input.file_path}:${Number.parseInt(line, 10)}: ${concern}`,
    ),
  );
}
