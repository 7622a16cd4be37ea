/** The part of a kubelet's API that the API server passes requests on to: logs, which are empty, and attach. */
import { once } from 'node:events';
import { createServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { WebSocketServer } from 'ws';
import { AGENT_CONTAINER } from '../../src/protocol/pod.ts';
import { output } from '../../test/e2e/harness/commands.ts';
import type { SimulatedAgent } from './agent.ts';

const PROTOCOL = 'v4.channel.k8s.io';

/** This machine's address on the cluster's network. */
async function addressSeenBy(server: string): Promise<string> {
  const { hostname, port } = new URL(server);
  const socket = connect(Number(port), hostname);
  await once(socket, 'connect');
  const address = socket.localAddress!;
  socket.destroy();
  return address;
}

/** The local API server does not check a node's certificate. */
export async function serveKubeletApi(
  apiServer: string,
  agentOf: (pod: string) => SimulatedAgent | undefined,
): Promise<AddressInfo & Disposable> {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=simulated -keyout -';
  const pem = await output('openssl', request.split(' '));
  const server = createServer({ key: pem, cert: pem }, (_request, response) => response.end());
  const sockets = new WebSocketServer({
    server,
    handleProtocols: (offered) => offered.has(PROTOCOL) && PROTOCOL,
  });
  sockets.on('connection', (socket, { url }) => {
    const [, verb, , pod = '', container] = url!.split(/[/?]/);
    const agent = verb === 'attach' && container === AGENT_CONTAINER ? agentOf(pod) : undefined;
    // A kubelet too opens the socket and then closes it, while the container is not running.
    if (agent) agent.attach(socket);
    else socket.close();
  });
  await once(server.listen(0, await addressSeenBy(apiServer)), 'listening');
  return {
    ...(server.address() as AddressInfo),
    [Symbol.dispose]() {
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    },
  };
}
