/** Hands one shared pod its attempts once they are saved, and gathers what its agent says of them. */
import { attemptId, type AttemptSpec } from '../../../engine/attempts.ts';
import type { AgentFrame, AgentState } from '../../../protocol/frames.ts';
import type { SharedTaskWork } from '../../../protocol/work.ts';
import type { ExecutorHost } from '../../executor.ts';
import type { RunSettings } from '../manifests/settings.ts';
import { attemptWork, commonInputs, sharedTaskWork } from '../manifests/work.ts';
import { AgentLink } from './agent-link.ts';

/** Time for an agent to get its last frame. */
const GOODBYE_MS = 2000;

export interface DispatcherHost {
  settings: () => RunSettings;
  /** The ids of the attempts that the pod holds. */
  heldIds: () => string[];
  onNews: () => void;
}

function idOf({ task, partition, tag }: AttemptSpec): string {
  return attemptId({ task: task.name, partition }, tag);
}

/** Whether the two attempts have the same `SharedTaskWork`. */
function sameWork(a: AttemptSpec, b: AttemptSpec): boolean {
  const [first, second] = [commonInputs(a), commonInputs(b)];
  return a.task === b.task && a.partitions === b.partitions && first.every((input, at) => input === second[at]);
}

export class Dispatcher {
  /** Attempts that the pod holds, and that are sure not to have reached its agent. */
  readonly unsent = new Map<string, AttemptSpec>();
  /** What the agent has said since `forgetHeard`, and the attempts that it is known never to start. */
  heard: AgentState & { dropped: Set<string> } = { running: [], reports: [], dropped: new Set() };
  /** Why the link is down. */
  trouble: string | undefined;
  /** The link has never worked, and the cluster forbids it. */
  refused = false;
  /** The link has worked. */
  linked = false;
  /** The agent has said that it exits. */
  exited = false;
  readonly #host: ExecutorHost;
  readonly #pod: DispatcherHost;
  #link: AgentLink | undefined;
  /** Those of `unsent` whose save has not been asked for, and those that are saved. */
  #fresh: string[] = [];
  #saved: string[] = [];
  /** Attempts that the agent has begun, which a hello would not take back. */
  #begun = new Set<string>();
  /** For each task that the agent knows in this session, an attempt that it was told of it with. */
  readonly #told = new Map<string, AttemptSpec>();
  #recorded: string[] = [];

  constructor(host: ExecutorHost, pod: DispatcherHost) {
    this.#host = host;
    this.#pod = pod;
  }

  assign(attempt: AttemptSpec): void {
    this.unsent.set(idOf(attempt), attempt);
    this.#fresh.push(idOf(attempt));
  }

  /** Asks for these attempts back. Gives those that it is sure of at once; the agent says which others it has dropped. */
  recall(ids: string[]): string[] {
    const back = new Set(ids.filter((id) => this.unsent.delete(id)));
    if (this.#link?.open && ids.some((id) => !back.has(id) && !this.#begun.has(id))) this.#link.greet();
    return [...back];
  }

  /** A lost message costs only disk, until the pod ends. */
  discard(id: string): void {
    if (this.#link?.open) this.#link.send({ type: 'discard', ids: [id] });
  }

  connect(pod: string, term: number): void {
    if (this.#link?.pod === pod) return;
    this.#link?.close();
    this.#link = new AgentLink(this.#host, pod, term, {
      onFrame: (frame) => this.#hear(frame),
      onTrouble: (message, refused) => {
        this.trouble = message;
        this.refused ||= refused && !this.linked;
        this.#pod.onNews();
      },
    });
  }

  /** Once all that was heard is in the ledger. */
  forgetHeard(): void {
    for (const { id } of this.heard.reports) this.#recorded.push(id);
    this.heard = { running: [], reports: [], dropped: new Set() };
  }

  flush(): void {
    const { persistence } = this.#host;
    const [fresh, recorded] = [this.#fresh, this.#recorded];
    [this.#fresh, this.#recorded] = [[], []];
    if (fresh.length > 0) {
      persistence.afterCommit(() => {
        this.#saved.push(...fresh);
        this.#send();
      });
    }
    if (recorded.length > 0)
      persistence.afterSave(() => this.#link?.open && this.#link.send({ type: 'saved', ids: recorded }), 'no hurry');
  }

  /** If the agent cannot be told, its pod is stopped as a leftover. */
  close(): void {
    const told = this.#link?.open && !this.exited;
    if (told) this.#link?.send({ type: 'close' });
    this.#link?.close(told ? GOODBYE_MS : 0);
  }

  #send(): void {
    if (!this.#link?.open || this.exited) return;
    const attempts = this.#saved.splice(0).flatMap((id) => this.unsent.get(id) ?? []);
    const tasks: SharedTaskWork[] = [];
    let batch: AttemptSpec[] = [];
    const sendBatch = (): void => {
      if (batch.length > 0)
        this.#link!.send({ type: 'start', tasks: tasks.splice(0), attempts: batch.map(attemptWork) });
      batch = [];
    };
    for (const attempt of attempts) {
      const told = this.#told.get(attempt.task.name);
      if (!told || !sameWork(told, attempt)) {
        // A frame has one task's script at most, which bounds its size.
        sendBatch();
        tasks.push(sharedTaskWork(attempt, this.#pod.settings()));
        this.#told.set(attempt.task.name, attempt);
      }
      this.unsent.delete(idOf(attempt));
      batch.push(attempt);
    }
    sendBatch();
  }

  #hear(frame: AgentFrame): void {
    const { heard } = this;
    switch (frame.type) {
      case 'started':
        heard.running.push(frame);
        this.#begun.add(frame.id);
        break;
      case 'ended':
        heard.reports.push(frame.report);
        this.#begun.delete(frame.report.id);
        break;
      case 'state':
      case 'exit': {
        heard.running.push(...frame.running);
        heard.reports.push(...frame.reports);
        this.#begun = new Set(frame.running.map(({ id }) => id));
        this.exited ||= frame.type === 'exit';
        if (frame.type === 'state') this.#beginSession();
        break;
      }
      case 'pong':
      case 'lost':
        return;
    }
    this.#pod.onNews();
  }

  #beginSession(): void {
    const reported = new Set(this.heard.reports.map(({ id }) => id));
    for (const id of this.#pod.heldIds())
      if (!this.unsent.has(id) && !this.#begun.has(id) && !reported.has(id)) this.heard.dropped.add(id);
    [this.linked, this.trouble] = [true, undefined];
    this.#told.clear();
    this.#send();
  }
}
