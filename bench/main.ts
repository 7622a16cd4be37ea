/** `make bench`. docs/performance.md has the method and the options. */
import { setMaxListeners } from 'node:events';
import { cpus, totalmem } from 'node:os';
import * as z from 'zod';
import type { Case } from './case.ts';
import { AGENT_MEMORY } from './cases/agent-memory.ts';
import { KUBELET_CASES } from './cases/kubelet.ts';
import { PIPELINE_CASES } from './cases/pipelines.ts';
import { SCHEDULES } from './cases/schedules.ts';
import { CHURN, IDLE, SIMULATED_CASES } from './cases/simulated.ts';
import { TOOL_CASES } from './cases/tools.ts';
import { TRANSFER_CASES } from './cases/transfer.ts';
import { range } from './graphs.ts';
import { loadResults, type Measurement, type Results, SAMPLES_FILE, saveResults, TABLE_FILE } from './results.ts';
import { quiet, Site } from './site.ts';
import { number, table } from './table.ts';

/** Those that leave the most behind, in the operator's heap and as Events in etcd, come last. */
const CASES = [
  IDLE,
  ...TOOL_CASES,
  ...PIPELINE_CASES,
  ...KUBELET_CASES,
  AGENT_MEMORY,
  ...TRANSFER_CASES,
  SCHEDULES,
  ...SIMULATED_CASES,
  CHURN,
];

const SETTINGS = z.object({
  RUNS: z.coerce.number().int().positive().default(3),
  SCALE: z.coerce.number().positive().max(1).default(1),
  MINUTES: z.coerce.number().positive().default(Infinity),
  PATIENCE: z.coerce.number().positive().default(900),
  KEEP: z.stringbool().default(false),
});
type Settings = z.infer<typeof SETTINGS>;

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

/** A name is a case, or the part before the slash for a group. One with `^` before it is left out. */
function choose(names: string[]): Case[] {
  const named = (wanted: string): Case[] => {
    const found = CASES.filter(({ name }) => name === wanted || name.startsWith(`${wanted}/`));
    if (found.length === 0) refuse(`There is no case ${wanted}. There are: ${CASES.map(({ name }) => name).join(' ')}`);
    return found;
  };
  const wanted = names.filter((name) => !name.startsWith('^')).flatMap(named);
  const unwanted = names.filter((name) => name.startsWith('^')).flatMap((name) => named(name.slice(1)));
  return CASES.filter((one) => (wanted.length === 0 || wanted.includes(one)) && !unwanted.includes(one));
}

async function startResults(site: Site, cases: Case[], { KEEP, SCALE }: Settings): Promise<Results> {
  if (KEEP) {
    const kept = loadResults();
    if (kept.scale !== SCALE) refuse(`The samples in ${SAMPLES_FILE} were taken with SCALE=${kept.scale}.`);
    return { ...kept, measurements: kept.measurements.filter(({ name }) => !cases.some((one) => one.name === name)) };
  }
  const { gitVersion } = JSON.parse(await site.raw('GET', '/version'));
  const hardware = `${cpus().length} cores (${cpus()[0]!.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return { machine: `${hardware}, Kubernetes ${gitVersion}, Node ${process.version}.`, scale: SCALE, measurements: [] };
}

async function take(site: Site, one: Case, round: number, settings: Settings, stop: AbortSignal): Promise<Measurement> {
  const start = Date.now();
  const signal = AbortSignal.any([stop, AbortSignal.timeout(settings.PATIENCE * 1000)]);
  setMaxListeners(0, signal);
  const size = (full: number): number => Math.max(2, Math.round(full * settings.SCALE));
  const outcome = await one.measure({ site, round, size, signal }).then(
    (sample) => ({ sample }),
    (error: unknown) => ({ error: String(error) }),
  );
  await site.clear();
  await quiet(15 * settings.SCALE);
  return {
    name: one.name,
    round,
    at: new Date(start).toISOString(),
    costSeconds: (Date.now() - start) / 1000,
    ...outcome,
  };
}

function progress({ name, round, costSeconds, sample = {}, error }: Measurement): string {
  const figures = Object.entries(sample)
    .filter(([key, value]) => !key.startsWith('cpu:') || value >= 1)
    .map(([key, value]) => `${key}=${number(value)}`);
  return `[${number(process.uptime() / 60)} min] ${name} #${round} took ${number(costSeconds)} s: ${error ?? figures.join(' ')}`;
}

async function run(site: Site, chosen: Case[], settings: Settings, stop: AbortSignal): Promise<Results> {
  await site.open();
  await site.clear();
  if (!site.hasTekton) console.error('The cluster has no Tekton, so its cases are left out.');
  const cases = chosen.filter(({ needsTekton }) => site.hasTekton || !needsTekton);
  const results = await startResults(site, cases, settings);
  const measure = async (one: Case, round: number): Promise<void> => {
    if (stop.aborted) return;
    const measurement = await take(site, one, round, settings, stop);
    if (stop.aborted) return;
    console.error(progress(measurement));
    results.measurements.push(measurement);
    saveResults(results, table(results));
  };

  for (const one of cases) await measure(one, 1);
  // The quickest first, so that a limit on time costs the fewest samples.
  const cost = (one: Case): number =>
    results.measurements.find(({ name, sample }) => name === one.name && sample)?.costSeconds ?? Infinity;
  const repeated = cases.filter((one) => !one.once && cost(one) < Infinity).sort((a, b) => cost(a) - cost(b));
  for (const round of range(settings.RUNS + 1).slice(2)) {
    for (const one of repeated) if (process.uptime() + cost(one) <= settings.MINUTES * 60) await measure(one, round);
  }
  return results;
}

async function main(): Promise<void> {
  const { data: settings, error } = SETTINGS.safeParse(process.env);
  if (!settings) refuse(z.prettifyError(error));
  const cases = choose(process.argv.slice(2));
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort());

  const site = new Site();
  const results = await run(site, cases, settings, stopping.signal).finally(() => site.close());
  console.log(table(results));
  console.error(`The table is in ${TABLE_FILE}, and the samples are in ${SAMPLES_FILE}.`);
  if (stopping.signal.aborted || results.measurements.some(({ error }) => error)) process.exitCode = 1;
}

await main();
