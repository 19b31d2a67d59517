// Runs a regular expression without backtracking. The engines that do so, RE2 among them, lack the lookaheads that
// every compiled glob has. Here the text is read from its end, so a lookahead's answer is known when it is needed.
import { type AST, RegExpParser } from '@eslint-community/regexpp';

/** A point in the expression. It is live at a place in the text if what follows it matches from there. */
interface Point {
  id: number;
  earlier: Point[];
  /** A character that must be read to go on to the earlier points. */
  reads?: RegExp;
  holds?(place: Place, live: Set<Point>): boolean;
}

interface Place {
  before: number;
  /** Empty at the end of the text. */
  character: string;
}

/** The whole expression, or a lookahead in it. */
interface Track {
  start: Point;
  end: Point;
}

/** The live points that wait for a character, by track, and the states that have been seen to follow. */
interface State {
  waiting: Point[][];
  isMatch: boolean;
  next: Map<number, State>;
}

const [NOTHING, WORD, OTHER] = [0, 1, 2];
const KINDS = Array.from({ length: 128 }, (_, code) => (/\w/.test(String.fromCharCode(code)) ? WORD : OTHER));
const MAX_POINTS = 100_000;
const MAX_REMEMBERED = 100_000;

/** Like `regex.test`, in time that is at most the text's length times the expression's. The only flag is `i`. */
export function linearTest(regex: RegExp): (text: string) => boolean {
  const tracks = tracksOf(regex);
  const states = new Map<string, State>();
  const first: State = { waiting: [], isMatch: false, next: new Map() };
  let remembered = 0;
  const learn = (from: State, key: number, place: Place): State => {
    if (remembered > MAX_REMEMBERED) {
      for (const known of [states, first.next]) known.clear();
      remembered = 0;
    }
    const found = advance(tracks, from, place);
    const ids = found.waiting.flat().map(({ id }) => id);
    const name = `${found.isMatch} ${ids.sort((a, b) => a - b)}`;
    const state = states.get(name) ?? found;
    remembered += state === found ? ids.length + tracks.length : 1;
    states.set(name, state);
    from.next.set(key, state);
    return state;
  };
  return (text) => {
    let state = first;
    for (let index = text.length; index >= 0 && !state.isMatch; index--) {
      const before = index === 0 ? NOTHING : (KINDS[text.charCodeAt(index - 1)] ?? OTHER);
      const key = (index < text.length ? text.charCodeAt(index) : 0) * 3 + before;
      state = state.next.get(key) ?? learn(state, key, { before, character: text.charAt(index) });
    }
    return state.isMatch;
  };
}

function advance(tracks: Track[], from: State, place: Place): State {
  const live = new Set<Point>();
  const waiting = tracks.map(({ end }, index) => {
    const passed = from.waiting[index]?.filter(({ reads }) => reads?.test(place.character)) ?? [];
    const reached = [end, ...passed.flatMap(({ earlier }) => earlier)];
    const readers: Point[] = [];
    for (const point of reached) {
      if (live.has(point) || point.holds?.(place, live) === false) continue;
      live.add(point);
      if (point.reads) readers.push(point);
      else reached.push(...point.earlier);
    }
    return readers;
  });
  return { waiting, isMatch: live.has((tracks.at(-1) as Track).start), next: new Map() };
}

/** A lookahead comes before the track that holds it, so the whole expression is last. */
function tracksOf({ source, flags }: RegExp): Track[] {
  const tracks = new Map<string, Track>();
  let count = 0;
  const point = (earlier: Point[], condition?: Pick<Point, 'reads' | 'holds'>): Point => {
    if (++count > MAX_POINTS) throw new Error('The pattern is too large.');
    return { id: count, earlier, ...condition };
  };
  const track = (node: AST.Pattern | AST.LookaheadAssertion): Track => {
    const name = node.alternatives.map(({ raw }) => raw).join('|');
    const start = point([]);
    const made = tracks.get(name) ?? { start, end: either(node.alternatives, start) };
    tracks.set(name, made);
    return made;
  };
  const either = (alternatives: AST.Alternative[], from: Point): Point =>
    point(alternatives.map(({ elements }) => elements.reduce((last, element) => after(element, last), from)));
  const repeated = ({ element, min, max }: AST.Quantifier, from: Point): Point => {
    let last = from;
    // The loop stands for one round, or nested loops would double at each level.
    for (let round = max === Infinity ? 1 : 0; round < min; round++) last = after(element, last);
    if (max === Infinity) {
      const loop = point([last]);
      const end = after(element, loop);
      loop.earlier.push(end);
      return min === 0 ? loop : end;
    }
    for (let round = min; round < max; round++) last = point([last, after(element, last)]);
    return last;
  };
  const condition = (node: AST.Assertion): Point['holds'] => {
    if (node.kind === 'start') return ({ before }) => before === NOTHING;
    if (node.kind === 'end') return ({ character }) => character === '';
    if (node.kind === 'word')
      return ({ before, character }) => ((before === WORD) !== /\w/.test(character)) !== node.negate;
    if (node.kind !== 'lookahead') throw new Error(`A pattern cannot hold ${node.raw}.`);
    const { start } = track(node);
    return (_, live) => live.has(start) !== node.negate;
  };
  const after = (node: AST.Element, from: Point): Point => {
    if (node.type === 'Group' || node.type === 'CapturingGroup') return either(node.alternatives, from);
    if (node.type === 'Quantifier') return repeated(node, from);
    if (node.type === 'Assertion') return point([from], { holds: condition(node) });
    if (node.type === 'Backreference') throw new Error(`A pattern cannot hold ${node.raw}.`);
    const one = node.type === 'Character' ? `\\u${node.value.toString(16).padStart(4, '0')}` : node.raw;
    return point([from], { reads: new RegExp(one, flags) });
  };
  track(new RegExpParser({ ecmaVersion: 2024 }).parsePattern(source));
  return [...tracks.values()];
}
