import { basename } from 'node:path';
import { mcpPattern, vocabulary } from '../tool-names.ts';
import type { Dialect } from './dialect.ts';

const EDITOR_GROUP = /^(?:read|edit|search|execute|web|vscode|agent|runCommands|runTasks)\//i;

export const copilot: Dialect = {
  id: 'copilot',
  projectPlaces: ['.github/agents'],
  userPlaces: ['.copilot/agents'],
  headerIsOptional: true,
  // The written name is only a label.
  nameOf: (_, stem) => basename(stem).replace(/\.agent$/i, ''),
  vocabulary: vocabulary({
    Read: 'read/readFile search/readFile',
    Write: 'edit/createFile',
    'Edit Write': 'edit editFiles edit/editFiles',
    Glob: 'fileSearch search/fileSearch listDirectory search/listDirectory',
    Grep: 'codebase search/codebase textSearch search/textSearch',
    'Glob Grep': 'search',
    Bash: 'execute runCommands execute/runInTerminal runCommands/runInTerminal',
    WebFetch: 'web/fetch',
    'WebFetch WebSearch': 'web',
    Agent: 'custom-agent runSubagent agent/runSubagent',
    // These need the editor.
    '': `githubRepo problems usages findTestFiles changes openSimpleBrowser terminalLastCommand terminalSelection runTests
      testFailure runTasks runNotebooks extensions new searchResults vscode vscodeAPI activePullRequest copilotCodingAgent`,
  }),
  otherTools(name): string[] | undefined {
    if (EDITOR_GROUP.test(name)) return [];
    const [, server, tool] = /^(.+)\/([^/]+)$/.exec(name) ?? [];
    return server ? [mcpPattern(server, tool)] : undefined;
  },
};
