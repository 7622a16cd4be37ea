/** The agent's side of a runner pod: it holds the store, and writes the log that the operator follows. */
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { Slots } from '../../kube/slots.ts';
import type { RunnerOrder, RunnerReport, StepReport } from '../../protocol/work.ts';
import { failureOf } from '../failure.ts';
import type { Places } from '../places.ts';
import { openStore } from '../store/open.ts';
import type { Store } from '../store/store.ts';
import { Folder } from '../tree/folder.ts';
import { openOutput } from '../tree/walk.ts';
import { receive, type Request, send, SOCKET, type Unit, unitsOf } from './wire.ts';

/** Each transfer has buffers of its own, so this bounds the agent's memory. */
const TRANSFERS_AT_ONCE = 2;

async function report(line: RunnerReport): Promise<void> {
  await new Promise((resolve) => process.stdout.write(`${JSON.stringify(line)}\n`, resolve));
}

class Session {
  readonly #work: Folder;
  readonly #store: Promise<Store>;
  readonly #transfers = new Slots(TRANSFERS_AT_ONCE);

  constructor(work: Folder, store: Promise<Store>) {
    this.#work = work;
    this.#store = store;
  }

  async fetch(unit: Unit): Promise<boolean> {
    try {
      const [store, { fetchSources }] = await Promise.all([this.#store, import('../fetch.ts')]);
      using inputs = this.#work.enter(`${unit.folder}/in`, 0o777);
      await this.#transfers.run(() => fetchSources(store, unit.sources, unit.partition, inputs));
      return true;
    } catch (error) {
      return this.end(unit, { failure: failureOf(error) });
    }
  }

  async end(unit: Unit, seen: StepReport): Promise<boolean> {
    const outcome: StepReport =
      'failure' in seen
        ? { failure: seen.failure }
        : await this.#commit(unit).then(
            (digest) => ({ result: seen.result, cut: seen.cut, digest }),
            (error) => ({ failure: failureOf(error) }),
          );
    await report({ event: 'ended', task: unit.task.name, partition: unit.partition, at: Date.now(), ...outcome });
    this.#discardFetched(unit);
    return !('failure' in outcome);
  }

  async #commit({ commit, partition, folder }: Unit): Promise<string | undefined> {
    if (!commit) return undefined;
    const [store, { commitOutput }] = await Promise.all([this.#store, import('../output.ts')]);
    using out = openOutput(this.#work, `${folder}/out`);
    return await this.#transfers.run(() => commitOutput(store, commit, partition, out));
  }

  /** The runner may be another user, who cannot delete these. */
  #discardFetched({ sources, folder }: Unit): void {
    if (sources.length === 0) return;
    try {
      using parent = this.#work.enter(folder);
      parent.discard('in');
    } catch {
      // The task moved its folder.
    }
  }
}

/** Takes one connection, before any task has run. Undefined if the pod is told to stop first. */
async function acceptRunner(path: string): Promise<Socket | undefined> {
  const server = createServer().listen(path);
  const stopped = new Promise<[]>((resolve) => process.on('SIGTERM', () => resolve([])));
  const [socket] = await Promise.race([once(server, 'connection'), stopped]);
  server.close();
  return socket;
}

/** Once the runner has connected, SIGTERM is ignored: the agent stays until all that finished is reported. */
export async function serve(order: RunnerOrder, places: Places): Promise<number> {
  const units = unitsOf(order);
  const work = Folder.open(places.work);
  // Loaded while the tasks' container starts. A failure is reported for each unit that needs the store.
  const store = openStore(order.store);
  store.catch(() => undefined);
  const session = new Session(work, store);
  const socket = await acceptRunner(join(places.work, SOCKET));
  if (!socket) return 143;

  const ending: Promise<void>[] = [];
  let done = false;
  for await (const request of receive<Request>(socket)) {
    if (request.type === 'done') {
      done = true;
      break;
    }
    const unit = units[request.unit];
    if (!unit) break;
    const answer = (ok: boolean): void => send(socket, { unit: unit.index, ok });
    if (request.type === 'fetch') void session.fetch(unit).then(answer);
    else if (request.type === 'ended') ending.push(session.end(unit, request.report).then(answer));
    else void report({ event: 'started', task: unit.task.name, partition: unit.partition, at: request.at });
  }
  await Promise.all(ending);
  if (done) await report({ event: 'done' });
  return done ? 0 : 1;
}
