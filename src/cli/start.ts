#!/usr/bin/env node
// Node 22 and newer can keep compiled code from one start to the next, if asked before that code loads.
import module from 'node:module';
import { homedir } from 'node:os';
import { join } from 'node:path';

const { enableCompileCache } = module as { enableCompileCache?(folder: string): void };
// Not Node's own choice, the temporary folder, where another user could leave code to be run.
enableCompileCache?.(join(process.env.TROUPE_HOME || join(homedir(), '.troupe'), 'compiled'));
await import('./main.ts');
