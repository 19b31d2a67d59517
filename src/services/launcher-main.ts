// The launcher's own process. It ends with the host, and the guards of its children then end those.
import { runChild } from './child-processes.ts';
import type { Order, Report } from './launcher.ts';

const running = new Map<number, AbortController>();

process.on('disconnect', () => process.exit());
process.on('message', (order: Order) => (order.type === 'run' ? run(order) : running.get(order.id)?.abort()));

async function run({ id, argv, options, passesOutput }: Order & { type: 'run' }): Promise<void> {
  const stop = new AbortController();
  running.set(id, stop);
  const onOutput = passesOutput ? (text: string): Promise<void> => send({ type: 'output', id, text }) : undefined;
  try {
    await send({ type: 'ended', id, result: await runChild(argv, { ...options, signal: stop.signal, onOutput }) });
  } catch (error) {
    await send({ type: 'failed', id, error: (error as Error).message });
  }
  running.delete(id);
}

function send(report: Report): Promise<void> {
  return new Promise((resolve) => process.send?.(report, () => resolve()));
}
