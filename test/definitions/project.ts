import { openAgents } from '../../src/index.ts';
import { delegate, folderWith, play } from '../support/scenario.ts';

/** An agent file for the agent "a", with these lines added to its header. */
export const agentFile = (more = '', { name = 'a', body = 'Be thorough.' } = {}) =>
  `---\nname: ${name}\ndescription: Reviews.\n${more}\n---\n${body}\n`;

/** Options for a repository with these files, and a home folder with `home`. */
export function projectWith(files, { home = {}, env, ...options } = {}) {
  const cwd = folderWith({ '.git/HEAD': '', ...files });
  return { cwd, env: { HOME: folderWith(home), ...env }, discover: true, managedDir: `${cwd}/managed`, ...options };
}

export const agentsIn = (files, options) => openAgents(projectWith(files, options));

/** Has the root delegate to `type`, which makes `calls` once. Gives what the model was sent. */
export async function delegateIn(
  project,
  { type = 'a', calls, model = 'anthropic/claude-sonnet-4-6', call = delegate('child', type) } = {},
) {
  const scene = await play(
    ({ task, turn }) =>
      turn > 0 ? 'done' : task === 'root' ? { calls: [call] } : task === 'child' && calls ? { calls } : 'done',
    { model, ...project },
  );
  const [child, next] = scene.server.requests.filter(({ task }) => task === 'child');
  const warnings = scene.events.flatMap(({ type: kind, message }) => (kind === 'warning' ? message : []));
  return {
    ...scene,
    root: scene.server.requests[0],
    child,
    results: next?.results,
    report: scene.server.requests.at(-1).results[0],
    warnings,
  };
}
