import type { Case, Trial } from './case.ts';
import type { Engine } from './engines.ts';
import { metered } from './meters.ts';

/** Small enough that all pods of a fan-out of 50 fit on a node with two cores. */
export const RESOURCES = { requests: { cpu: '20m', memory: '32Mi' }, limits: { cpu: '1', memory: '256Mi' } };

/** The same work for each engine: a case for each, named `shape/engine`. */
export function contest<Input>(
  shape: string,
  inputOf: (trial: Trial) => Input,
  engines: Record<string, Engine<Input>>,
): Case[] {
  return Object.entries(engines).map(([name, engine]) => ({
    name: `${shape}/${name}`,
    needsTekton: name.startsWith('tekton'),
    once: name === 'indexed-job',
    async measure(trial) {
      using run = await engine(trial);
      const input = inputOf(trial);
      return await metered(trial, () => run(input));
    },
  }));
}
