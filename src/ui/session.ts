import { EventEmitter, once } from 'node:events';
import { explain } from '../client/errors.ts';
import type { Kube } from '../kube/client.ts';
import { pause } from '../kube/pause.ts';
import { CRON_DAG_JOBS, DAG_JOBS } from '../kube/resources.ts';
import { annotate } from '../client/control.ts';
import { type FullRun, type PageCache, expandRun, loadRun } from '../client/load.ts';
import { readLog } from '../client/logs.ts';
import { watchRun } from '../client/watch.ts';
import { annotationsFor } from './actions.ts';
import { inBatches, watchRows } from './feeds.ts';
import { type Answers, MOST_LOG_LINES } from './protocol.ts';
import type { Request, RequestOf } from './requests.ts';
import { graphOf, runRow, runState, scheduleRow, taskDetail } from './views.ts';

const PROBE_MS = 5000;

/** Throws if runs cannot be listed, and reads none. No namespace means all. */
export async function probe(kube: Kube, namespace: string | undefined): Promise<void> {
  await kube.list(DAG_JOBS, namespace, { fieldSelector: 'metadata.namespace=-' });
}

/** Answers one tab from the cluster. */
export class Session {
  readonly #kube: Kube;
  readonly #namespace: string | undefined;
  /** The run that the tab shows. Questions about its tasks are answered from this, and agree with the graph. */
  #shown: FullRun | undefined;
  readonly #news = new EventEmitter();

  constructor(kube: Kube, namespace: string | undefined) {
    this.#kube = kube;
    this.#namespace = namespace;
  }

  async *answer(request: Request, signal: AbortSignal): AsyncGenerator<Answers[keyof Answers]> {
    const [kube, namespace] = [this.#kube, this.#namespace];
    if ('namespace' in request && request.namespace !== (namespace ?? request.namespace)) {
      throw new Error(`this page shows the namespace ${namespace}: start \`dagjob ui -A\` to see others`);
    }
    switch (request.topic) {
      case 'cluster':
        return yield* this.#health(signal);
      case 'runs':
        return yield* watchRows(kube, DAG_JOBS, namespace, runRow, signal);
      case 'schedules':
        return yield* watchRows(kube, CRON_DAG_JOBS, namespace, scheduleRow, signal);
      case 'run':
        return yield* this.#follow(request, signal);
      case 'task':
        return yield* this.#detail(request, signal);
      case 'log': {
        const options = { follow: true, tail: MOST_LOG_LINES, signal };
        return yield* inBatches(readLog(kube, await this.#run(request), request, options), signal);
      }
      case 'act': {
        const run = await loadRun(kube, request.namespace, request.name);
        await annotate(kube, run.job, annotationsFor(run, request));
      }
    }
  }

  /** A watch waits out a lost connection in silence, and the page must not look live meanwhile. */
  async *#health(signal: AbortSignal): AsyncGenerator<Answers['cluster']> {
    const about = { server: this.#kube.server, namespace: this.#namespace };
    yield about;
    for (;;) {
      await pause(PROBE_MS, signal);
      if (signal.aborted) return;
      yield { ...about, problem: await probe(this.#kube, this.#namespace).then(() => undefined, explain) };
    }
  }

  async *#follow({ namespace, name }: RequestOf<'run'>, signal: AbortSignal): AsyncGenerator<Answers['run']> {
    const pages: PageCache = new Map();
    let sent = '';
    for await (const job of watchRun(this.#kube, namespace, name, signal)) {
      const run = await expandRun(this.#kube, job, pages);
      if (signal.aborted) return;
      this.#shown = run;
      const graph = graphOf(run.plan);
      const text = JSON.stringify(graph);
      yield { graph: text === sent ? undefined : graph, state: runState(run) };
      sent = text;
      this.#news.emit('shown');
    }
  }

  async *#detail(request: RequestOf<'task'>, signal: AbortSignal): AsyncGenerator<Answers['task']> {
    for (;;) {
      const shown = this.#shown;
      yield taskDetail(await this.#run(request), request.task, request.partition);
      if (shown === this.#shown) await once(this.#news, 'shown', { signal });
    }
  }

  async #run({ namespace, name }: { namespace: string; name: string }): Promise<FullRun> {
    const shown = this.#shown;
    const same = shown?.job.metadata.namespace === namespace && shown.job.metadata.name === name;
    return same ? shown : loadRun(this.#kube, namespace, name);
  }
}
