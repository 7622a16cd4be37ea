/** The local cluster, and the namespace in it that every case works in. */
import { cpus } from 'node:os';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Kube } from '../src/kube/client.ts';
import { Connections } from '../src/kube/connection.ts';
import { Credentials } from '../src/kube/credentials.ts';
import { refusal } from '../src/kube/errors.ts';
import { CLAIMS, CRON_DAG_JOBS, DAG_JOBS, JOBS, pathOf, PODS, type Resource } from '../src/kube/resources.ts';
import { KUBECONFIG, KUBECTL, output } from '../test/e2e/harness/commands.ts';

export const NAMESPACE = 'dagjob-bench';
export const PIPELINE_RUNS: Resource = { apiVersion: 'tekton.dev/v1', kind: 'PipelineRun', plural: 'pipelineruns' };
const TASK_RUNS: Resource = { apiVersion: 'tekton.dev/v1', kind: 'TaskRun', plural: 'taskruns' };
const TIMEOUT_MS = 120_000;

export function connect(): Kube {
  return Kube.connect({ kubeconfig: KUBECONFIG, timeoutMs: TIMEOUT_MS });
}

export async function apply(...items: object[]): Promise<void> {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  await output(KUBECTL, ['apply', '--server-side', '--force-conflicts', '-f', '-'], { input });
}

export async function until(holds: () => Promise<unknown>, signal: AbortSignal): Promise<void> {
  while (!(await holds())) await sleep(200, undefined, { signal });
}

/** Waits until the machine is nearly idle: the kubelet and the garbage collector work on after objects are gone. */
export async function quiet(mostSeconds: number): Promise<void> {
  const idleMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle / cpus().length, 0);
  for (let waited = 0; waited < mostSeconds; waited += 0.4) {
    const before = idleMs();
    await sleep(400);
    if (idleMs() - before > 0.75 * 400) return;
  }
}

export class Site {
  readonly kube = connect();
  readonly #connections = new Connections(new Credentials({ kubeconfig: KUBECONFIG }));
  hasTekton = false;

  async open(): Promise<void> {
    await apply(
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } },
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: NAMESPACE } },
    );
    this.hasTekton = (await this.raw('GET', '/apis')).includes(`"${PIPELINE_RUNS.apiVersion}"`);
  }

  /** For what the operator's client has no call: metrics, Nodes, and whole collections. */
  async raw(method: string, path: string, body?: object): Promise<string> {
    const response = await this.#connections.send({
      method,
      path,
      headers: { 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
      signal: undefined,
      timeoutMs: TIMEOUT_MS,
      stream: false,
      maySend: () => true,
    });
    const answer = await text(response);
    if (response.statusCode! >= 300) throw refusal(response.statusCode!, answer);
    return answer;
  }

  async hasNone(resource: Resource, fieldSelector = ''): Promise<boolean> {
    const query = new URLSearchParams({ limit: '1', fieldSelector }).toString();
    return JSON.parse(await this.raw('GET', `${pathOf(resource, NAMESPACE)}?${query}`)).items.length === 0;
  }

  async deleteAll(resource: Resource): Promise<void> {
    await this.raw('DELETE', `${pathOf(resource, NAMESPACE)}?propagationPolicy=Background&gracePeriodSeconds=0`);
  }

  /** Leaves the namespace empty but for Events, which expire. */
  async clear(): Promise<void> {
    // What is owned goes before its owner, which spares the garbage collector a read of each.
    const kinds = [CRON_DAG_JOBS, PODS, JOBS, ...(this.hasTekton ? [TASK_RUNS, PIPELINE_RUNS] : []), DAG_JOBS, CLAIMS];
    const signal = AbortSignal.timeout(5 * TIMEOUT_MS);
    await until(async () => {
      let wasEmpty = true;
      for (const kind of kinds) {
        if (await this.hasNone(kind)) continue;
        wasEmpty = false;
        // The server gives up on a large collection after a minute, and the next pass goes on from there.
        await this.deleteAll(kind).catch((error: unknown) =>
          console.error(`clearing ${kind.plural}: ${String(error)}`),
        );
      }
      // A run with files goes only after a Job has deleted them, which the next pass would disturb.
      await until(() => this.hasNone(DAG_JOBS), signal);
      return wasEmpty;
    }, signal);
  }

  close(): void {
    this.kube.close();
    this.#connections.close();
  }
}
