import { once } from 'node:events';
import { onTestFinished } from 'vitest';

/** Has a server listen on loopback until the test ends, and gives its `host:port`. */
export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return `127.0.0.1:${server.address().port}`;
}
