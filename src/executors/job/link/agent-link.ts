/** The operator's end of the link to a shared pod's agent: it connects, keeps a session going, and connects again. */
import type { Attachment } from '../../../kube/attach.ts';
import { ApiError } from '../../../kube/errors.ts';
import {
  type AgentFrame,
  compareSessions,
  encodeFrame,
  LINK,
  type OperatorMessage,
  type Session,
} from '../../../protocol/frames.ts';
import { AGENT_CONTAINER } from '../../../protocol/pod.ts';
import type { ExecutorHost } from '../../executor.ts';
import { FIRST_TRY_MS, framesOf, tryAgainMs } from './connection.ts';

/** A hello can be lost, so one that has no answer is sent again: soon the first time, and then in place of each ping. */
const HELLO_MS = 1000;
/** Failed tries after which the link is said to be down, and refusals in a row after which it is taken as forbidden. */
const TROUBLE_AFTER = 12;
const REFUSED_AFTER = 3;

export interface LinkListener {
  /** A `state` comes only if it answers the latest hello. */
  onFrame: (frame: AgentFrame) => void;
  onTrouble: (message: string, refused: boolean) => void;
}

type Connection = { attachment: Attachment; session: Session; sent: number; heardAt: number } & (
  | { state: 'greeting' }
  | { state: 'open'; received: number }
);

export class AgentLink {
  readonly pod: string;
  readonly #host: ExecutorHost;
  readonly #term: number;
  readonly #listener: LinkListener;
  #connection: Connection | undefined;
  #abort = new AbortController();
  #hellos = 0;
  #closed = false;

  constructor(host: ExecutorHost, pod: string, term: number, listener: LinkListener) {
    this.pod = pod;
    this.#host = host;
    this.#term = term;
    this.#listener = listener;
    host.tasks.start(`link ${pod}`, () => this.#keepConnected());
  }

  /** The agent has said all that it has, and heeds what is sent now. */
  get open(): boolean {
    return this.#connection?.state === 'open';
  }

  send(message: OperatorMessage): void {
    const connection = this.#connection;
    connection?.attachment.write(encodeFrame({ ...message, session: connection.session, seq: connection.sent++ }));
  }

  /** Begins a new session, in which the agent has dropped whatever was still waiting its turn. */
  greet(attachment = this.#connection?.attachment): void {
    if (!attachment) return;
    const heardAt = this.#connection?.heardAt ?? this.#host.clock.now();
    this.#connection = { state: 'greeting', attachment, session: [this.#term, ++this.#hellos], sent: 0, heardAt };
    this.send({ type: 'hello' });
  }

  /** An agent that was told to close ends the connection itself, which is given a moment. */
  close(lingerMs = 0): void {
    this.#closed = true;
    this.#host.clock.after(lingerMs, () => this.#abort.abort());
  }

  async #keepConnected(): Promise<void> {
    const { tasks } = this.#host;
    let [failures, refusals] = [0, 0];
    await tasks.sleep(FIRST_TRY_MS);
    while (!this.#closed && !tasks.ended) {
      const { worked, error } = await this.#converse();
      failures = worked ? 1 : failures + 1;
      refusals = error instanceof ApiError && error.status === 403 ? refusals + 1 : 0;
      if (this.#closed || tasks.ended) return;
      if (failures >= TROUBLE_AFTER || refusals >= REFUSED_AFTER)
        this.#listener.onTrouble(error?.message ?? 'it does not answer', refusals >= REFUSED_AFTER);
      await tasks.sleep(tryAgainMs(failures));
    }
  }

  /** One connection, to its end. */
  async #converse(): Promise<{ worked: boolean; error?: Error }> {
    const { api, clock, tasks } = this.#host;
    const abort = (this.#abort = new AbortController());
    const forget = tasks.onEnd(() => abort.abort());
    const since = clock.now();
    const tick = (): void => {
      const connection = this.#connection;
      if (clock.now() - (connection?.heardAt ?? since) >= LINK.silenceMs) return abort.abort();
      if (connection?.state === 'open') this.send({ type: 'ping' });
      else this.greet();
      cancel = clock.after(LINK.pingMs, tick);
    };
    let cancel = clock.after(HELLO_MS, tick);
    let worked = false;
    try {
      const options = { container: AGENT_CONTAINER, stdin: true, signal: abort.signal };
      const attachment = await api.attach(this.#host.request().namespace, this.pod, options);
      this.greet(attachment);
      for await (const frame of framesOf(attachment)) {
        this.#receive(frame);
        worked ||= this.open;
        if (frame.type === 'exit') this.#closed = true;
      }
      return { worked };
    } catch (error) {
      return { worked, error: abort.signal.aborted ? undefined : (error as Error) };
    } finally {
      this.#connection = undefined;
      cancel();
      forget();
      abort.abort();
    }
  }

  #receive(frame: AgentFrame): void {
    const connection = this.#connection!;
    if (frame.type === 'state') {
      if (connection.state === 'open' || compareSessions(frame.session, connection.session) !== 0) return;
      this.#connection = { ...connection, state: 'open', received: frame.seq, heardAt: this.#host.clock.now() };
    } else if (connection.state === 'open') {
      connection.heardAt = this.#host.clock.now();
      if (frame.seq !== ++connection.received || frame.type === 'lost') this.greet();
    }
    this.#listener.onFrame(frame);
  }
}
