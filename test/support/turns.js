/** How many replies came before a request, from the call ids in each. An id holds its turn, and outlasts compaction. */
export function turnAfter(callIdsByReply) {
  return callIdsByReply.reduce((turn, [id]) => Number(/^call_(\d+)_/.exec(id)?.[1] ?? turn) + 1, 0);
}
