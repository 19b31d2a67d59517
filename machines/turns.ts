export interface TurnAllowance {
  maxTurns: number;
  /** Those that it had taken when it was last continued. `maxTurns` includes them. */
  earlierTurns?: number;
}

/** An agent's last turn is for wrapping up, unless it is the only one. Turns count from 1. */
export function isWrapUp(turn: number, { maxTurns, earlierTurns = 0 }: TurnAllowance): boolean {
  return turn > earlierTurns + 1 && turn >= maxTurns;
}

export const WRAP_UP_NOTE =
  'This is your last turn, and tools are off. Summarise what you found and did, and say what is still undone.';
