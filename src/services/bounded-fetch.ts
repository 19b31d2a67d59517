export const MAX_MESSAGE_MIB = 10;
export const TOO_LARGE = 'is over the limit of';

/** A fetch whose bodies fail past a size, once unpacked. A stream of events may be endless, so there each event counts alone. */
export function bounded(fetch: typeof globalThis.fetch, maxMiB = MAX_MESSAGE_MIB): typeof globalThis.fetch {
  return async (url, init) => {
    const response = await fetch(url, init);
    if (!response.body) return response;
    const hasEvents = response.headers.get('content-type')?.includes('text/event-stream');
    let bytes = 0;
    const meter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller): void {
        bytes += chunk.length;
        if (bytes > maxMiB * 2 ** 20) throw new Error(`The answer ${TOO_LARGE} ${maxMiB} MiB.`);
        if (hasEvents && /\n\r?\n/.test(Buffer.from(chunk).toString('latin1'))) bytes = 0;
        controller.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(meter), { status: response.status, headers: [...response.headers] });
  };
}
