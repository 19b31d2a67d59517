import { runInNewContext } from 'node:vm';

/** Less than it takes for a thread to be killed as unresponsive. */
const TIMEOUT_MS = 5000;

/** In the agent's thread, since a large page takes long. Deep nesting and long lists take the square of their size. */
export async function toMarkdown(html: string, timeoutMs = TIMEOUT_MS): Promise<string> {
  const { default: Turndown } = await import('turndown');
  const converter = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced' });
  converter.remove(['script', 'style', 'noscript', 'template', 'title']);
  const convert = (): string => converter.turndown(html).replace(/\(data:[^()]{100,}\)/g, '()');
  try {
    return runInNewContext('convert()', { convert }, { timeout: timeoutMs });
  } catch {
    throw new Error(`The page is too large or too deeply nested to convert within ${timeoutMs / 1000} s.`);
  }
}
