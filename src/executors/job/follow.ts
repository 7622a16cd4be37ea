/** One look at a Job that has a record: what its pods say, their deadlines, and what to ask of the cluster. */
import { containerName } from '../../api/object-names.ts';
import { formatDuration } from '../../api/units.ts';
import type { ExecutorEvent } from '../../engine/attempts.ts';
import type { Cause, JobRecord, PodNotes } from '../../ledger/records.ts';
import type { PlanTask } from '../../plan/plan.ts';
import { judgeExit } from '../../protocol/outcome.ts';
import { asHeld, heldId } from './held.ts';
import { type JobView, type PodSlot, podSlots } from './job-view.ts';
import { containerIn, isAtWork, isOver, type SeenPod } from './status/observed.ts';
import { indexEnd, readAbsentPod, readFormat1Pod } from './status/other-pods.ts';
import type { PodQuestion, Reading } from './status/reading.ts';
import { leftInPeace, readSharedPod } from './status/shared-pod.ts';
import { readTaskPod } from './status/task-pod.ts';
import type { Wait } from './status/waiting.ts';
import { waitOf } from './waits.ts';

/** Each may be asked for again before it is done. */
export type Action =
  | { kind: 'admit' | 'stopPod' | 'listen' | 'link'; pod: SeenPod }
  | { kind: 'readLog'; pod: SeenPod; container: string; lines?: number }
  | { kind: 'tellExit'; pod: SeenPod; exitCode: number }
  | { kind: 'readLive' | 'deleteJob' };

export interface JobReport {
  events: ExecutorEvent[];
  /** Null once the Job has no more use. */
  record: JobRecord | null;
  actions: Action[];
  /** The most telling of what its pods wait for, and the indexes of those that can be taken back. */
  wait?: Wait;
  recallable: number[];
  brokenSince: Map<number, number>;
  /** The pods that it has a use for, and those whose work has just been recorded. */
  inUse: SeenPod[];
  done: SeenPod[];
  /** Its agent has exited of its own accord. */
  agentLeft?: boolean;
  wakeAt?: number;
}

/** How long the watch may take to show a Job before a live read is made. */
const WATCH_PATIENCE_MS = 10_000;
/** The agent and the launcher each follow the other's end at once. One that has not by now never will. */
const BROKEN_PATIENCE_MS = 5000;
/** A container's start is given in whole seconds, rounded down. An attempt is never stopped early for that. */
const START_ROUNDING_MS = 1000;
/** A refusal of a shared pod that does not name the link may pass, or be the task's own. */
const REFUSAL_PATIENCE_MS = 15_000;

const NOTHING_YET: Reading = { news: [], over: false };

/** Whether it is sure not to have started, or is held up by something that an edit may repair. */
function canBeRecalled(
  { run, record, tracked, job }: JobView,
  { pod, index, units }: PodSlot,
  wait: Wait | undefined,
): boolean {
  if (record.kind === 'format1') return pod !== undefined && wait?.reason === 'Unschedulable';
  if (pod) return (pod.gate !== undefined && !tracked.admitted.has(pod.name)) || isStuck(wait);
  const begun = units.some(({ task, partition }) => run.ledger.unit(task, partition).phase === 'Running');
  return !begun && !(job && indexEnd(job, index));
}

function isStuck(wait: Wait | undefined): boolean {
  return wait?.lasting === true || wait?.reason === 'Unschedulable' || wait?.reason === 'WaitingForStorage';
}

class JobFollower {
  readonly #view: JobView;
  readonly #report: JobReport;

  constructor(view: JobView) {
    this.#view = view;
    this.#report = {
      events: [],
      record: view.record,
      actions: [],
      recallable: [],
      brokenSince: new Map(),
      inUse: [],
      done: [],
    };
  }

  follow(): JobReport {
    const { record, tracked, job } = this.#view;
    const report = this.#report;
    const live = podSlots(this.#view).flatMap((slot) => this.#followPod(slot) ?? []);
    const notes = live
      .filter((slot) => slot.notes.stop ?? slot.notes.stuckSince)
      .map((slot) => [slot.index, slot.notes]);
    const held = asHeld(live.flatMap(({ units }) => units));
    report.record =
      live.length === 0 ? null : { ...record, held, pods: notes.length > 0 ? Object.fromEntries(notes) : undefined };
    // Only deleting the Job keeps a pod that it has not yet made from coming. That waits until it has no outcome to give.
    const unborn =
      live.length > 0 &&
      live.every(({ pod, index, notes: { stop } }) => stop && !pod && !(job && indexEnd(job, index)));
    if (unborn && (job ?? tracked.liveRead?.job ?? tracked.creation.state !== 'deleted'))
      report.actions.push({ kind: 'deleteJob' });
    return report;
  }

  #passed = (time: number): boolean => {
    if (this.#view.now < time) this.#report.wakeAt = Math.min(this.#report.wakeAt ?? Infinity, time);
    return this.#view.now >= time;
  };

  /** Gives the slot as it now stands, unless it is over. */
  #followPod(slot: PodSlot): PodSlot | undefined {
    const { run, now } = this.#view;
    const report = this.#report;
    const { pod, index } = slot;
    const reading = this.#read(slot);
    for (const { task, partition, start, end, at } of reading.news) {
      if (end) report.events.push({ kind: 'ended', task, partition, start, end, at });
      else if (start && run.ledger.unit(task, partition).phase !== 'Running')
        report.events.push({ kind: 'started', task, partition, start });
    }
    if (pod) (reading.over ? report.done : report.inUse).push(pod);
    if (reading.over && pod) report.agentLeft = leftInPeace(pod);
    if (reading.over) return undefined;

    const ended = new Set(reading.news.filter(({ end }) => end).map(({ task, partition }) => `${task}/${partition}`));
    const units = slot.units.filter(({ task, partition }) => !ended.has(`${task}/${partition}`));
    const wait = waitOf(this.#view, slot, this.#passed);
    if (wait && (!report.wait || report.wait.reason === 'Starting')) report.wait = wait;
    if (canBeRecalled(this.#view, slot, wait)) report.recallable.push(index);
    if (run.plan.needsStorage && pod?.unschedulable?.includes('persistentvolumeclaim'))
      report.events.push({ kind: 'storeMissing' });

    const stuckSince = wait?.lasting ? (slot.notes.stuckSince ?? now) : undefined;
    const cause = slot.notes.stop ? undefined : this.#stopCause(slot, reading, wait, stuckSince);
    const notes: PodNotes = {
      stuckSince,
      stop: slot.notes.stop ?? (cause && { reason: cause.reason, message: cause.message, at: now }),
    };
    if (pod && !isOver(pod)) this.#act(pod, notes, reading);
    return { ...slot, units, notes };
  }

  #act(pod: SeenPod, { stop }: PodNotes, { tellExit }: Reading): void {
    const { record, tracked } = this.#view;
    const { actions } = this.#report;
    if (stop && !pod.stopping) actions.push({ kind: 'stopPod', pod });
    if (!stop && pod.gate !== undefined && isAtWork(pod)) actions.push({ kind: 'admit', pod });
    if (tellExit !== undefined && !pod.toldExit) actions.push({ kind: 'tellExit', pod, exitCode: tellExit });
    if (!pod.node || pod.workDone) return;
    if (record.kind === 'shared') actions.push({ kind: 'link', pod });
    if (record.agent === 'launcher' && !tracked.heard.has(pod.name)) actions.push({ kind: 'listen', pod });
  }

  #taskOf({ units }: PodSlot): PlanTask | undefined {
    return this.#view.run.plan.byName.get(this.#view.record.task ?? units[0]?.task ?? '');
  }

  #stopCause(
    slot: PodSlot,
    { timedSince, broken }: Reading,
    wait: Wait | undefined,
    stuckSince: number | undefined,
  ): Cause | undefined {
    const { record, tracked, now } = this.#view;
    const { pod, index } = slot;
    const task = this.#taskOf(slot);
    if (pod?.derelict)
      return { reason: 'PodLost', message: `pod ${pod.name} lost its sandbox, as when a node restarts` };
    if (record.kind === 'format1' && pod?.gate !== undefined)
      return { reason: 'Edited', message: 'DagJob was upgraded' };
    if (broken) {
      const since = tracked.brokenSince.get(index) ?? now;
      this.#report.brokenSince.set(index, since);
      if (this.#passed(since + BROKEN_PATIENCE_MS)) return broken;
    }
    if (record.kind === 'shared' && wait?.reason === 'AdmissionRefused') {
      const patience = Math.min(REFUSAL_PATIENCE_MS, task?.startTimeoutMs ?? 0);
      if (wait.final || /stdin|interactive/i.test(wait.message) || this.#passed(stuckSince! + patience))
        this.#report.events.push({ kind: 'fusionRefused', message: wait.message });
      return undefined;
    }
    if (!task) return undefined;
    if (wait?.final) return wait;
    const { timeoutMs, startTimeoutMs } = task;
    if (timeoutMs !== undefined && timedSince !== undefined && this.#passed(timedSince + START_ROUNDING_MS + timeoutMs))
      return judgeExit({ exitCode: 0, timedOutMs: timeoutMs });
    if (!wait || stuckSince === undefined || !this.#passed(stuckSince + startTimeoutMs)) return undefined;
    return { reason: wait.reason, message: `could not start in ${formatDuration(startTimeoutMs)}: ${wait.message}` };
  }

  #read(slot: PodSlot): Reading {
    const { pod } = slot;
    const reading = pod && this.#readPod(slot, pod);
    // A pod that left with no sign of why may have ended well while the watch was broken, and its Job would know.
    const unexplained =
      pod?.gone && !pod.ended && !pod.disturbance && reading?.news.some(({ end }) => end?.kind === 'interrupted');
    if (reading && !unexplained) return reading;
    const known = reading?.news.filter(({ end }) => end?.kind !== 'interrupted') ?? [];
    return known.length > 0 ? { news: known, over: false } : this.#readAbsent(slot);
  }

  #readPod(slot: PodSlot, pod: SeenPod): Reading {
    const { run, record, tracked } = this.#view;
    const { units, notes } = slot;
    const question: PodQuestion = {
      pod,
      stop: notes.stop,
      readLog: (container, lines) => {
        const log = tracked.logs.get(`${pod.name}/${container}`)?.text ?? (pod.gone ? '' : undefined);
        if (log === undefined) this.#report.actions.push({ kind: 'readLog', pod, container, lines });
        return log;
      },
    };
    switch (record.kind) {
      case 'task':
        return readTaskPod({
          ...question,
          task: this.#taskOf(slot)!,
          unit: units[0]!,
          agent: record.agent,
          heard: tracked.heard.get(pod.name),
        });
      case 'shared': {
        const { heard, unsent, exited } = tracked.dispatcher!;
        const held = units.map((unit) => {
          const id = heldId(run.ledger, unit);
          return {
            ...unit,
            id,
            running: run.ledger.unit(unit.task, unit.partition).phase === 'Running',
            sent: !unsent.has(id),
          };
        });
        return readSharedPod({ ...question, held, heard, exited, alone: record.lane !== undefined });
      }
      case 'probe': {
        const probe = containerIn(pod, containerName(record.task));
        const imageId = probe?.state === 'ended' ? probe.imageId : undefined;
        if (imageId) this.#report.events.push({ kind: 'imageFound', task: record.task, imageId });
        return imageId ? { news: [], over: true } : this.#probeEnd(slot, isOver(pod));
      }
      case 'format1':
        return readFormat1Pod(question, record, units);
    }
  }

  /** A probe is stopped only when it cannot start. One that is lost is made again. */
  #probeEnd({ notes: { stop } }: PodSlot, over: boolean): Reading {
    if (stop)
      this.#report.events.push({
        kind: 'imageFailed',
        task: this.#view.record.task!,
        cause: { reason: stop.reason, message: stop.message },
      });
    return { news: [], over: over || stop !== undefined };
  }

  /** For a pod that the watch does not show. It counts as lost only after a live read. */
  #readAbsent(slot: PodSlot): Reading {
    const { run, record, tracked, job } = this.#view;
    const { name, creation, liveRead, dispatcher } = tracked;
    const { index, units, notes } = slot;
    if (record.kind === 'probe' && notes.stop) return this.#probeEnd(slot, true);
    if (creation.state === 'unsent' || creation.state === 'sending') return NOTHING_YET;
    const sent = units.some((unit) => !dispatcher?.unsent.has(heldId(run.ledger, unit)));
    const reading = liveRead && readAbsentPod({ name, record, index, units, sent, stop: notes.stop, liveRead });
    if (reading) return reading;
    if ((!job || indexEnd(job, index)) && this.#passed((tracked.knownAt ?? -Infinity) + WATCH_PATIENCE_MS))
      this.#report.actions.push({ kind: 'readLive' });
    return NOTHING_YET;
  }
}

export function followJob(view: JobView): JobReport {
  return new JobFollower(view).follow();
}
