export function seeded(seed) {
  let state = Math.imul(seed + 1, 2654435761);
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  return {
    chance: (p) => next() < p,
    upTo: (n) => Math.floor(next() * (n + 1)),
    pick: (list) => list[Math.floor(next() * list.length)],
  };
}
