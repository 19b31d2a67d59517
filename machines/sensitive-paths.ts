/** As globs on a file's name, for programs that do their own walking. */
export const SECRET_NAMES = [
  ...['.env', '.env.*', '.envrc', '*.pem', '*.key', '*.p12', '*.pfx', '*.keystore', '*.tfvars', '*.tfstate'],
  ...['id_rsa', 'id_dsa', 'id_ecdsa', 'id_ed25519', '.netrc', '.npmrc', '.pypirc', '.pgpass', '.git-credentials'],
  ...['credentials', 'credentials.json', 'secrets.json', 'secrets.yaml', 'secrets.yml'],
];

const SECRET = new RegExp(
  `(?:^|/)(?:${SECRET_NAMES.map((name) => name.replaceAll('.', '\\.').replace('*', '[^/]*')).join('|')})$`,
  'i',
);
const TEMPLATE = /\.(?:example|sample|template|dist)$/i;
const CONTROL =
  /(?:^|\/)(?:\.(?:git|husky|githooks|troupe|claude|cursor|qoder|qwen|codebuddy|commandcode|codex|kimi-code|agents|gemini|opencode|mcp\.json)|\.github\/(?:agents|skills)|opencode\.json)(?:\/|$)/i;

export function isSecret(path: string): boolean {
  return SECRET.test(path) && !TEMPLATE.test(path);
}

/** A write here can run code later, or widen what agents may do. `path` is relative to the project. */
export function isControlPath(path: string): boolean {
  return CONTROL.test(path);
}
