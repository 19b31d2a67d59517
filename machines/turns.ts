/** An agent's last turn is for wrapping up, unless it is the only one. Turns count from 1. */
export function isWrapUp(turn: number, maxTurns: number): boolean {
  return turn > 1 && turn >= maxTurns;
}

export const WRAP_UP_NOTE =
  'This is your last turn, and tools are off. Summarise what you found and did, and say what is still undone.';
