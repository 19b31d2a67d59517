export const WIRE_NAMES = ['chat', 'anthropic', 'responses', 'gemini'] as const;

export interface Provider {
  wire: (typeof WIRE_NAMES)[number];
  /** Absent when the user has to give one. */
  baseUrl?: string;
  baseUrlVariable?: string;
  keyVariable?: string;
  keyIsOptional?: boolean;
  /** Sent as `reasoning_content` on an assistant message that has none, for servers that insist on it. */
  blankReasoning?: string;
  /** The ids that aliases such as `haiku` lead to. */
  tiers?: Partial<Record<Tier, string>>;
}

export type Tier = 'fast' | 'balanced' | 'strong';

/** The part of a model's name before the first slash. The `providers` setting adds to these. */
export const PROVIDERS: Readonly<Record<string, Provider>> = {
  anthropic: {
    ...preset('ANTHROPIC', 'https://api.anthropic.com'),
    wire: 'anthropic',
    tiers: { fast: 'claude-haiku-5-5', balanced: 'claude-sonnet-5-6', strong: 'claude-opus-5-6' },
  },
  openai: {
    ...preset('OPENAI', 'https://api.openai.com/v1'),
    wire: 'responses',
    tiers: { fast: 'gpt-6-luna', balanced: 'gpt-6.2-sol', strong: 'gpt-6.3-astra' },
  },
  google: {
    ...preset('GEMINI', 'https://generativelanguage.googleapis.com/v1beta'),
    wire: 'gemini',
    tiers: { fast: 'gemini-3.8-flash', balanced: 'gemini-4-argon', strong: 'gemini-4-argon' },
  },
  'openai-compatible': { ...preset('OPENAI', undefined), keyIsOptional: true },
  ollama: { ...preset('OLLAMA', 'http://127.0.0.1:11434/v1'), keyIsOptional: true },
  lmstudio: { ...preset('LMSTUDIO', 'http://127.0.0.1:1234/v1'), keyIsOptional: true },
  openrouter: preset('OPENROUTER', 'https://openrouter.ai/api/v1'),
  deepseek: {
    ...preset('DEEPSEEK', 'https://api.deepseek.com'),
    blankReasoning: '',
    tiers: { fast: 'deepseek-v4-flash', balanced: 'deepseek-v4-pro', strong: 'deepseek-v4-pro' },
  },
  qwen: {
    ...preset('DASHSCOPE', 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1'),
    tiers: { fast: 'qwen-turbo', balanced: 'qwen-plus', strong: 'qwen-max' },
  },
  kimi: { ...preset('MOONSHOT', 'https://api.moonshot.ai/v1'), blankReasoning: ' ' },
  groq: preset('GROQ', 'https://api.groq.com/openai/v1'),
  mistral: preset('MISTRAL', 'https://api.mistral.ai/v1'),
  xai: preset('XAI', 'https://api.x.ai/v1'),
};

function preset(prefix: string, baseUrl: string | undefined): Provider {
  return { wire: 'chat', baseUrl, baseUrlVariable: `${prefix}_BASE_URL`, keyVariable: `${prefix}_API_KEY` };
}
