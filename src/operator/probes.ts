import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Metrics } from './metrics.ts';

export type ProbeOptions = { port: number; host?: string; metrics: Metrics; ready: () => boolean };
export type Probes = { port: number; close: () => Promise<void> };

/** Serves /healthz, /readyz and /metrics. Port 0 picks a free one. */
export async function serveProbes({ port, host, metrics, ready }: ProbeOptions): Promise<Probes> {
  async function answer(path: string | undefined): Promise<[status: number, body: string]> {
    if (path === '/healthz') return [200, 'ok\n'];
    if (path === '/readyz') return ready() ? [200, 'ok\n'] : [503, 'not ready\n'];
    if (path === '/metrics') return [200, await metrics.text()];
    return [404, 'not found\n'];
  }

  const server = createServer((request, response) => {
    void answer(request.url?.split('?')[0])
      .catch((error: unknown) => [500, `${String(error)}\n`] as const)
      .then(([status, body]) => response.writeHead(status, { 'content-type': metrics.contentType }).end(body));
  });
  await once(server.listen(port, host), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
