/** What would make a run faster, if it spent most of its time starting pods. */
import type { DagJobSpec } from '../api/spec.ts';
import { formatDuration } from '../api/units.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { compile } from '../plan/compile.ts';
import { containerDigest } from '../plan/cuts.ts';
import type { Plan, PlanEdge, PlanTask } from '../plan/plan.ts';
import { attemptsOf } from './attempts.ts';
import { timeStartingPods } from './start-time.ts';

/** Less than this is not worth an edit, and is within the rounding of a few pods' times. */
const LEAST_MS = 3000;
/** A remedy must spare this share of the run's pods. */
const LEAST_SAVING = 0.2;
const NAMES_SHOWN = 3;

/** Sentences for a run that has finished. There are none if it was not slow for this reason, or nothing would help. */
export function startAdvice(plan: Plan, ledger: Ledger): string[] {
  const { startedAt, finishedAt, fusionRefused } = ledger.run;
  if (startedAt === undefined || finishedAt === undefined || fusionRefused !== undefined) return [];
  const attempts = plan.tasks.flatMap(({ name }) => [...ledger.units(name)].flatMap(([, unit]) => attemptsOf(unit)));
  const whole = finishedAt - startedAt;
  const starting = Math.min(whole, timeStartingPods(attempts, startedAt));
  if (starting < LEAST_MS || starting <= whole / 2) return [];
  const remedies = remediesFor(plan, ledger);
  if (remedies.length === 0) return [];
  return [
    `This run spent about ${formatDuration(starting)} of its ${formatDuration(whole)} starting pods.`,
    ...remedies,
  ];
}

/** Each edit is tried on the planner, so that none is named that would change nothing. */
function remediesFor(plan: Plan, ledger: Ledger): string[] {
  const most = podsNeeded(plan, ledger) * (1 - LEAST_SAVING);
  const ifBetter = (spec: DagJobSpec): Plan | undefined => {
    const other = compile(spec, { accepted: true }).plan;
    return other && podsNeeded(other, ledger) < most ? other : undefined;
  };
  const pipelined = ifBetter(withPureTasks(plan));
  const shared = ifBetter(withSharedContainers(plan));
  return [
    ...(pipelined ? [pureRemedy(plan, pipelined)] : []),
    ...(shared ? ['With `fusion: container`, tasks that have the same container settings share a few pods.'] : []),
  ];
}

function pureRemedy(plan: Plan, pipelined: Plan): string {
  const gains = ({ name, children }: PlanTask): boolean =>
    children.some(({ cut }) => !cut) && plan.byName.get(name)!.children.some(({ cut }) => cut);
  const names = pipelined.tasks.filter(gains).map(({ name }) => name);
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return (
    'A task with `pure: true` shares a pod with its children across `narrow` edges. ' +
    `That fits ${names.slice(0, NAMES_SHOWN).join(', ')}${more}, if safe to repeat.`
  );
}

/** Between tasks that have no partitions, a narrow edge means what an untyped one does. */
function narrowed({ from, to, type }: PlanEdge): NonNullable<DagJobSpec['edges']>[number] {
  const single = from.shape.kind === 'single' && to.shape.kind === 'single';
  return { from: from.name, to: to.name, type: type ?? (single ? 'narrow' : undefined) };
}

/** A task that says `pure: false` stays so. */
function withPureTasks({ spec, tasks }: Plan): DagJobSpec {
  const edges = tasks.flatMap(({ parents }) => parents.map(narrowed));
  return { ...spec, defaults: { pure: true, ...spec.defaults }, edges };
}

/** A task that has a `fusion` of its own keeps it. */
function withSharedContainers({ spec }: Plan): DagJobSpec {
  return { ...spec, defaults: { ...spec.defaults, fusion: 'container' } };
}

/** The fewest pods in which this plan could run the partitions that ran. */
function podsNeeded({ tasks }: Plan, ledger: Ledger): number {
  const pods = new Set<string>();
  for (const task of tasks) {
    const container = task.sharing === 'run' ? containerDigest(task) : undefined;
    for (const [partition, { attempts }] of ledger.units(task.name)) {
      if (attempts > 0) pods.add(container ?? `${task.stage.name}/${partition}`);
    }
  }
  return pods.size;
}
