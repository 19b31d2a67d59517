import type { JsonObject } from '../../machines/conversation.ts';
import { messageOf } from '../../machines/text.ts';
import type { Connections, Environment } from '../gateway/connections.ts';
import { bounded } from '../services/bounded-fetch.ts';
import { bashCommand, guarded, runProcess } from '../services/processes.ts';
import type { Hook } from './config.ts';
import { type HookOutcome, readExit, readJudgement, readOutput } from './outcome.ts';

/** What a hook needs of the agent that it runs for. */
export interface HookHost {
  cwd: string;
  /** The root of the project, even for an agent in a worktree: that is where the trusted scripts are. */
  root: string;
  signal: AbortSignal;
  connections: Connections;
  env(): Promise<Environment>;
  /** Asks a helper agent, whose tokens count like any other's. Rejects unless it completes. */
  consult(question: { task: string; model?: string; hasTools: boolean; timeoutMs: number }): Promise<string>;
}

const DEFAULT_SECONDS: Record<Hook['type'], number> = { command: 600, http: 600, prompt: 30, agent: 60 };

/** Never rejects: a hook that cannot run is `broken`. */
export async function runHook(hook: Hook, input: JsonObject, host: HookHost): Promise<HookOutcome> {
  const timeoutMs = Math.ceil((hook.timeout ?? DEFAULT_SECONDS[hook.type]) * 1000);
  const timedOut = { broken: `it timed out after ${timeoutMs / 1000} s` };
  const json = JSON.stringify(input);
  try {
    if (hook.type === 'command') {
      const env = { ...(await host.env()), CLAUDE_PROJECT_DIR: host.root, TROUPE_PROJECT_DIR: host.root };
      const argv = !hook.shell || hook.shell === 'bash' ? bashCommand(hook.command) : [hook.shell, '-c', hook.command];
      const result = await runProcess(guarded(argv), {
        cwd: host.cwd,
        env,
        signal: host.signal,
        timeoutMs,
        input: `${json}\n`,
      });
      if (result.stoppedFor === 'output') return { broken: 'it printed too much' };
      return result.stoppedFor === 'time' ? timedOut : readExit(result.exitCode, result.stdout, result.stderr);
    }
    if (hook.type === 'http') return await post(hook, json, timeoutMs, host);
    const task = hook.prompt.includes('$ARGUMENTS')
      ? hook.prompt.replaceAll('$ARGUMENTS', () => json)
      : `${hook.prompt}\n\n${json}`;
    return readJudgement(await host.consult({ task, model: hook.model, hasTools: hook.type === 'agent', timeoutMs }));
  } catch (error) {
    return (error as Error).name === 'TimeoutError' ? timedOut : { broken: messageOf(error) };
  }
}

async function post(
  hook: Hook & { type: 'http' },
  body: string,
  timeoutMs: number,
  host: HookHost,
): Promise<HookOutcome> {
  const env = await host.env();
  const fill = (value: string): string =>
    value.replace(/\$\{?(\w+)\}?/g, (_, name) => (hook.allowedEnvVars?.includes(name) && env[name]) || '');
  const headers = Object.fromEntries(Object.entries(hook.headers ?? {}).map(([name, value]) => [name, fill(value)]));
  const response = await bounded(host.connections.fetch)(hook.url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body,
    redirect: 'error',
    signal: AbortSignal.any([host.signal, AbortSignal.timeout(timeoutMs)]),
  });
  const text = await response.text();
  if (!response.ok) return { broken: `its server answered HTTP ${response.status}` };
  return text.trimStart().startsWith('<') ? { broken: 'its server answered with a web page' } : readOutput(text);
}
