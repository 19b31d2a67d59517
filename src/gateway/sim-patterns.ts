/** All that `sim` knows about code. */
export interface Pattern {
  pattern: RegExp;
  concern: string;
  /** The built-in reviewer that reports it. */
  field: 'correctness' | 'security' | 'performance' | 'tests';
  category: string;
  severity: string;
  fix: string;
}

export const PATTERNS: Pattern[] = [
  {
    pattern: /(?:\/\/|#|\/\*|<!--|--)\s*(?:TODO|FIXME|HACK|XXX)\b/,
    concern: 'unfinished work',
    field: 'correctness',
    category: 'other',
    severity: 'low',
    fix: 'Finish it, or remove the note.',
  },
  {
    pattern: /\beval\(|\bnew Function\(/,
    concern: 'runs a string as code',
    field: 'security',
    category: 'injection',
    severity: 'high',
    fix: 'Parse the text as data.',
  },
  {
    pattern: /(?<![.\w])exec(?:Sync|a)?\(|\bos\.system\(|shell ?[=:] ?[Tt]rue/,
    concern: 'starts a process: check where its input comes from',
    field: 'security',
    category: 'injection',
    severity: 'medium',
    fix: 'Pass arguments as a list, with no shell.',
  },
  {
    pattern: /\.innerHTML\s*=[^=]|dangerouslySetInner[H]TML/,
    concern: 'writes raw HTML',
    field: 'security',
    category: 'injection',
    severity: 'medium',
    fix: 'Set it as text.',
  },
  {
    pattern: /catch\s*(?:\(\w*\))?\s*\{\s*\}|\.catch\(\(\) => \{\}\)|except:\s*pass/,
    concern: 'swallows an error',
    field: 'correctness',
    category: 'error-handling',
    severity: 'medium',
    fix: 'Handle the error, or pass it on.',
  },
  {
    pattern: /(?:password|secret|api_?key)\s*[=:]\s*['"][^'"\s]{8,}['"]/i,
    concern: 'looks like a hard-coded secret',
    field: 'security',
    category: 'secrets',
    severity: 'critical',
    fix: 'Revoke it, and read the new one from the environment.',
  },
  {
    pattern: /Math\.random\(\)/,
    concern: 'uses randomness that is neither seeded nor secure',
    field: 'security',
    category: 'cryptography',
    severity: 'low',
    fix: 'Use a secure source if the value must not be guessed.',
  },
  {
    pattern: /\bJSON\.parse\(JSON\.stringify\(/,
    concern: 'copies a value by way of text',
    field: 'performance',
    category: 'performance',
    severity: 'low',
    fix: 'Copy only what changes.',
  },
  {
    pattern: /\b(?:describe|it|test)\.only\(/,
    concern: 'turns the other tests off',
    field: 'tests',
    category: 'tests',
    severity: 'medium',
    fix: 'Remove the focus.',
  },
];
