import { Counter, Gauge, Histogram, Registry } from 'prom-client';

const WORK_BUCKETS = [0.1, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 24 * 3600];
const LATENCY_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30];

export type ScheduleId = { namespace: string; name: string };
/** Times are in epoch seconds. */
export type ScheduleFacts = { lastSuccess: number | undefined; nextRun: number | undefined; lastRunFailed: boolean };

/** The operator's Prometheus metrics. No label names a run or a task, so series do not pile up as runs go by. */
export class Metrics {
  readonly #registry = new Registry();
  readonly contentType: string = this.#registry.contentType;

  readonly #runs = this.#gauge('dagjob_runs', 'DagJobs in each phase.', ['phase']);
  readonly #runSeconds = this.#histogram('dagjob_run_duration_seconds', 'Length of finished runs.', ['phase']);
  readonly #taskSeconds = this.#histogram('dagjob_task_duration_seconds', 'Running time of finished tasks.', ['phase']);
  readonly #waitSeconds = this.#histogram('dagjob_task_wait_seconds', 'Time that tasks waited to start.', []);
  readonly #delaySeconds = this.#histogram(
    'dagjob_scheduling_delay_seconds',
    "Time from seeing a container's exit to sending the next Job.",
    [],
    LATENCY_BUCKETS,
  );
  readonly #queueDepth = this.#gauge('dagjob_queue_depth', 'Objects waiting to be reconciled.', ['queue']);
  readonly #requests = new Counter({
    name: 'dagjob_api_requests_total',
    help: 'Requests to the API server. Code 0 means no answer.',
    labelNames: ['method', 'resource', 'code'],
    registers: [this.#registry],
  });
  readonly #requestSeconds = this.#histogram(
    'dagjob_api_request_duration_seconds',
    'Time that the API server took to answer.',
    ['method'],
    LATENCY_BUCKETS,
  );
  readonly #lastSuccess = this.#scheduleGauge('last_success_timestamp_seconds', 'When a run last succeeded.');
  readonly #nextRun = this.#scheduleGauge('next_run_timestamp_seconds', 'When the next run is due.');
  readonly #lastRunFailed = this.#scheduleGauge('last_run_failed', '1 if the latest finished run did not succeed.');
  readonly #leader = this.#gauge('dagjob_leader', '1 on the replica that holds the Lease.', []);
  readonly #memory = this.#gauge('process_resident_memory_bytes', 'Resident memory size in bytes.', []);
  readonly #cpu = new Counter({
    name: 'process_cpu_seconds_total',
    help: 'Total user and system CPU time spent in seconds.',
    registers: [this.#registry],
  });

  runFinished(phase: string, seconds: number): void {
    this.#runSeconds.observe({ phase }, seconds);
  }

  /** A task that never started has no times. */
  taskFinished(phase: string, runSeconds: number | undefined, waitSeconds: number | undefined): void {
    this.#taskSeconds.observe({ phase }, runSeconds ?? 0);
    if (waitSeconds !== undefined) this.#waitSeconds.observe(waitSeconds);
  }

  schedulingDelay(seconds: number): void {
    this.#delaySeconds.observe(seconds);
  }

  setRuns(countsByPhase: Partial<Record<string, number>>): void {
    this.#runs.reset();
    for (const [phase, count = 0] of Object.entries(countsByPhase)) this.#runs.set({ phase }, count);
  }

  setQueueDepth(queue: string, depth: number): void {
    this.#queueDepth.set({ queue }, depth);
  }

  setLeader(leading: boolean): void {
    this.#leader.set(Number(leading));
  }

  apiResponse(method: string, resource: string, status: number, seconds: number): void {
    this.#requests.inc({ method, resource, code: status });
    this.#requestSeconds.observe({ method }, seconds);
  }

  /** Without facts, forgets a schedule that is gone. */
  setSchedule({ namespace, name }: ScheduleId, facts: ScheduleFacts | undefined): void {
    const labels = { schedule_namespace: namespace, schedule: name };
    const set = (gauge: Gauge, value: number | undefined): void =>
      value === undefined ? gauge.remove(labels) : gauge.set(labels, value);
    set(this.#lastSuccess, facts?.lastSuccess);
    set(this.#nextRun, facts?.nextRun);
    set(this.#lastRunFailed, facts && Number(facts.lastRunFailed));
  }

  text(): Promise<string> {
    // prom-client's default metrics would give these too, but sample the event loop every 10 ms even when idle.
    const { user, system } = process.cpuUsage();
    this.#cpu.reset();
    this.#cpu.inc((user + system) / 1e6);
    this.#memory.set(process.memoryUsage.rss());
    return this.#registry.metrics();
  }

  #gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.#registry] });
  }

  // Prometheus gives the label `namespace` to the operator's own namespace.
  #scheduleGauge(name: string, help: string): Gauge {
    return this.#gauge(`dagjob_schedule_${name}`, help, ['schedule_namespace', 'schedule']);
  }

  #histogram(name: string, help: string, labelNames: string[], buckets = WORK_BUCKETS): Histogram {
    return new Histogram({ name, help, labelNames, buckets, registers: [this.#registry] });
  }
}
