/** The agent's side of the link in a shared pod, as frames.ts defines it. It does no I/O. */
import {
  type AgentFrame,
  type AgentMessage,
  type AgentState,
  compareSessions,
  LINK,
  type OperatorFrame,
  type Session,
} from '../../protocol/frames.ts';
import type { AttemptReport, AttemptWork, SharedTaskWork } from '../../protocol/work.ts';

export interface Clock {
  now(): number;
  /** Returns a function that cancels the call. */
  after(ms: number, action: () => void): () => void;
}

export type ExitCause = 'closed' | 'orphaned' | 'stopped';

export interface WorkerOptions {
  slots: number;
  clock: Clock;
  send: (frame: AgentFrame) => void;
  /** Resolves, with no report if the attempt was cut off, when none of its processes is left. It never rejects. */
  run: (
    task: SharedTaskWork,
    attempt: AttemptWork,
    onStarted: (startedAt: number) => void,
  ) => Promise<AttemptReport | undefined>;
  /** Deletes the files that these attempts kept. */
  discard: (ids: string[]) => void;
  /** Called once, after the `exit` frame was sent. */
  exit: (cause: ExitCause, frame: AgentFrame) => void;
  /** Whether frames that were sent still wait for a reader. A ping then gets no answer. */
  stalled?: () => boolean;
}

/** `next` is the `seq` that must come, and is absent after a gap. */
interface Link {
  session: Session;
  next?: number;
}

export class Worker {
  readonly #options: WorkerOptions;
  readonly #tasks = new Map<string, SharedTaskWork>();
  readonly #queue = new Map<string, { task: SharedTaskWork; attempt: AttemptWork }>();
  /** Every attempt that has left the queue to run, so that none runs twice. */
  readonly #taken = new Set<string>();
  /** Those that were cut off stay here, and hold no slot. */
  readonly #running = new Map<string, AgentState['running'][number]>();
  readonly #reports = new Map<string, AttemptReport>();
  #phase: 'starting' | 'working' | 'stopping' | 'exited' = 'starting';
  #link: Link | undefined;
  #closed = false;
  #busySlots = 0;
  #seq = 0;
  #heardAt: number;
  #endedAt: number;
  #cancelOrphanCheck: () => void;

  constructor(options: WorkerOptions) {
    this.#options = options;
    this.#heardAt = this.#endedAt = options.clock.now();
    this.#cancelOrphanCheck = options.clock.after(LINK.orphanMs, () => this.#checkOrphaned());
  }

  /** The launcher is up, so attempts can leave the queue. */
  ready(): void {
    if (this.#phase === 'starting') this.#phase = 'working';
    this.#advance();
  }

  /** The pod was told to stop, or its launcher has gone. Nothing more starts, and it exits when every `run` is over. */
  stop(): void {
    if (this.#phase === 'exited') return;
    this.#phase = 'stopping';
    this.#advance();
  }

  receive(frame: OperatorFrame): void {
    if (this.#phase === 'exited' || !this.#accept(frame)) return;
    this.#heardAt = this.#options.clock.now();
    switch (frame.type) {
      case 'hello':
        this.#queue.clear();
        this.#tasks.clear();
        this.#closed = false;
        this.#send({ type: 'state', session: frame.session, ...this.#state() });
        break;
      case 'start':
        for (const task of frame.tasks) this.#tasks.set(task.name, task);
        for (const attempt of frame.attempts) this.#enqueue(attempt);
        break;
      case 'saved':
        for (const id of frame.ids) this.#reports.delete(id);
        break;
      case 'discard':
        this.#options.discard(frame.ids);
        break;
      case 'ping':
        if (!this.#options.stalled?.()) this.#send({ type: 'pong' });
        break;
      case 'close':
        this.#closed = true;
    }
    this.#advance();
  }

  /** Whether the frame is the next of the greatest session. */
  #accept({ type, session, seq }: OperatorFrame): boolean {
    const order = this.#link ? compareSessions(session, this.#link.session) : 1;
    if (order < 0) return false;
    const next = order > 0 ? 0 : this.#link?.next;
    if (next === undefined || seq < next) return false;
    const whole = seq === next && (type === 'hello') === (seq === 0);
    this.#link = { session, next: whole ? seq + 1 : undefined };
    if (!whole) this.#send({ type: 'lost' });
    return whole;
  }

  #enqueue(attempt: AttemptWork): void {
    const { id } = attempt;
    if (this.#taken.has(id) || this.#queue.has(id)) return;
    const task = this.#tasks.get(attempt.task);
    if (task) {
      this.#queue.set(id, { task, attempt });
      return;
    }
    this.#taken.add(id);
    const failure = { reason: 'StartError', message: `the agent was not sent the task ${attempt.task}` } as const;
    this.#keep({ kind: 'failed', failure, id, finishedAt: this.#options.clock.now() });
  }

  #advance(): void {
    for (const [id, { task, attempt }] of this.#queue) {
      if (!this.#mayStart()) break;
      this.#queue.delete(id);
      void this.#run(task, attempt);
    }
    if (this.#busySlots > 0) return;
    if (this.#phase === 'stopping') this.#exit('stopped');
    else if (this.#closed && this.#queue.size === 0) this.#exit('closed');
  }

  /** An operator that is not heard may want to take the queue back, as when the run was suspended. */
  #mayStart(): boolean {
    const { slots, clock } = this.#options;
    const heard = this.#link?.next !== undefined && clock.now() - this.#heardAt < LINK.silenceMs;
    return this.#phase === 'working' && this.#busySlots < slots && heard;
  }

  async #run(task: SharedTaskWork, attempt: AttemptWork): Promise<void> {
    const { id } = attempt;
    this.#taken.add(id);
    this.#running.set(id, { id });
    this.#busySlots++;
    const report = await this.#options.run(task, attempt, (startedAt) => {
      this.#running.set(id, { id, startedAt });
      this.#send({ type: 'started', id, startedAt });
    });
    this.#busySlots--;
    this.#endedAt = this.#options.clock.now();
    if (report) this.#keep(report);
    // An attempt is cut off only when the pod is ending, and only the `exit` frame can tell the operator of it.
    else this.#phase = 'stopping';
    this.#advance();
  }

  #keep(report: AttemptReport): void {
    this.#running.delete(report.id);
    this.#reports.set(report.id, report);
    this.#send({ type: 'ended', report });
  }

  #checkOrphaned(): void {
    const { clock } = this.#options;
    const idleMs = this.#busySlots > 0 ? 0 : clock.now() - Math.max(this.#heardAt, this.#endedAt);
    if (idleMs >= LINK.orphanMs) this.#exit('orphaned');
    else this.#cancelOrphanCheck = clock.after(LINK.orphanMs - idleMs, () => this.#checkOrphaned());
  }

  #exit(cause: ExitCause): void {
    if (this.#phase === 'exited') return;
    this.#phase = 'exited';
    this.#cancelOrphanCheck();
    this.#options.exit(cause, this.#send({ type: 'exit', ...this.#state() }));
  }

  #state(): AgentState {
    return { running: [...this.#running.values()], reports: [...this.#reports.values()] };
  }

  #send(message: AgentMessage): AgentFrame {
    const frame = { ...message, seq: this.#seq++ };
    this.#options.send(frame);
    return frame;
  }
}
