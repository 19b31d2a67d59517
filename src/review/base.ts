import { didYouMean } from '../index.ts';
import { type Repository, refusal } from './repository.ts';

export interface Base {
  /** As it was given, or found. */
  name: string;
  /** Where HEAD parted from it. Before the first commit, the empty tree. */
  commit: string;
}

const USUAL_NAMES = ['main', 'master', 'trunk', 'develop'];
const DEEPEN = 'Run "git fetch --unshallow"; in GitHub Actions, give actions/checkout "fetch-depth: 0".';

/** What the changes are measured from: `given`, or else the branch that this one will be merged into. */
export async function findBase(repository: Repository, given: string | undefined, target?: string): Promise<Base> {
  if (repository.isPlainFolder) {
    throw refusal(
      `${repository.root} is not in a git repository, so it has no changes to review. Name the paths, without --diff: troupe review .`,
    );
  }
  if (given === undefined && !(await commitOf(repository, 'HEAD')))
    return { name: 'the empty repository', commit: await repository.git(['hash-object', '-t', 'tree', '--stdin']) };
  const isShallow = (await repository.ask('rev-parse', '--is-shallow-repository')) === 'true';
  const name = given ?? (await usualBase(repository, target, isShallow));
  const tip = await commitOf(repository, name);
  if (!tip) throw refusal(`The base "${name}" is unknown. ${await adviceOn(repository, name, isShallow)}`);
  const commit = await repository.ask('merge-base', tip, 'HEAD');
  if (commit) return { name, commit };
  throw refusal(
    isShallow
      ? `This is a shallow clone, and it holds no merge base of "${name}" and HEAD. ${DEEPEN}`
      : `"${name}" and HEAD have no history in common, so there is no merge base. Name another base with --diff.`,
  );
}

/** `target` is the branch that a pull request is for. */
async function usualBase(repository: Repository, target: string | undefined, isShallow: boolean): Promise<string> {
  if (target) return `origin/${target}`;
  const remoteDefault = await repository.ask('symbolic-ref', '--short', 'refs/remotes/origin/HEAD');
  const branches = await branchesOf(repository);
  const candidates = [remoteDefault, ...USUAL_NAMES.flatMap((name) => [`origin/${name}`, name])];
  const found = candidates.find((name) => name && branches.includes(name));
  if (found) return found;
  // Any other branch, even the only one, may be the very one that is under review.
  throw refusal(
    isShallow
      ? `This is a shallow clone without the default branch, so there is no merge base. ${DEEPEN} Then name the base with --diff.`
      : `There is no default branch to compare with (${USUAL_NAMES.join(', ')}). Name the base with --diff (HEAD, for uncommitted changes), or name paths.`,
  );
}

async function adviceOn(repository: Repository, name: string, isShallow: boolean): Promise<string> {
  if (name.includes('..')) return 'Give one branch, tag or commit, not a range: it is compared with the working tree.';
  const branches = await branchesOf(repository);
  if (branches.includes(`origin/${name}`)) return `Did you mean "origin/${name}"?`;
  if (isShallow) return `This is a shallow clone, which may lack it. ${DEEPEN}`;
  return didYouMean(name, branches).trim() || 'Give a branch, tag or commit that has been fetched.';
}

async function branchesOf(repository: Repository): Promise<string[]> {
  const listed = await repository.git(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads', 'refs/remotes']);
  return listed.split('\n').filter(Boolean);
}

function commitOf(repository: Repository, name: string): Promise<string | undefined> {
  return repository.ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`);
}
