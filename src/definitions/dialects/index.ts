import type { Entry } from '../definition.ts';
import { antigravity } from './antigravity.ts';
import { claudeCode } from './claude-code.ts';
import { codebuddy } from './codebuddy.ts';
import { codex } from './codex.ts';
import { commandCode } from './command-code.ts';
import { copilot } from './copilot.ts';
import { cursor } from './cursor.ts';
import type { Dialect } from './dialect.ts';
import { geminiCli } from './gemini-cli.ts';
import { kimiCode } from './kimi-code.ts';
import { opencode } from './opencode.ts';
import { qoder } from './qoder.ts';
import { qwenCode } from './qwen-code.ts';
import { troupe } from './troupe.ts';

/** When one folder holds an agent in several dialects, the first of these wins. */
export const DIALECTS: readonly Dialect[] = [
  troupe,
  cursor,
  claudeCode,
  qoder,
  qwenCode,
  codebuddy,
  commandCode,
  codex,
  kimiCode,
  antigravity,
  geminiCli,
  opencode,
  copilot,
];

/** The dialect of a file, where its folder does not settle that. */
export function dialectOf(path: string, entries: Entry[], stem: string, otherwise: Dialect): Dialect {
  if (/\.toml$/i.test(path)) return codex;
  if (/\.json$/i.test(path)) return qwenCode;
  if (/\.agent\.md$/i.test(path)) return copilot;
  return [antigravity, opencode].find((dialect) => dialect.claims?.(entries, stem)) ?? otherwise;
}
