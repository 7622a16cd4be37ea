import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startAdvice } from '../../../src/client/advice.ts';
import { fixedCount } from '../../../src/engine/record.ts';
import { spec } from '../plan/specs.ts';
import { runOf, succeeded } from './support.ts';

const scripts = { defaults: { script: 'true' } };
const chain = (rest: object = scripts) => spec({ a: {}, b: {}, c: {} }, 'a>b b>c', rest);

/** The advice for a run in which each task in turn was idle, waited for its pod, and ran, for these milliseconds. */
function advice(input: unknown, { idle = 0, wait = 2000, work = 300, notes = {} } = {}): string[] {
  const { plan, ledger } = runOf(input);
  let now = 7;
  for (const task of plan.tasks) {
    const times = { launchedAt: (now += idle), startedAt: (now += wait), finishedAt: (now += work) };
    for (let at = 0; at < fixedCount(task)!; at++) ledger.setUnit(task.name, at, succeeded(times));
  }
  const outcome = { phase: 'Succeeded', reason: 'Succeeded', message: '' } as const;
  ledger.moveRun({ state: 'Finished', startedAt: 7, finishedAt: now, verdict: outcome, outcome });
  ledger.noteRun(notes);
  return startAdvice(plan, ledger);
}

const remedies = (input: unknown) =>
  advice(input)
    .join()
    .match(/pure: true|fusion: container/g) ?? [];

test('a chain of short tasks is told how long it waited, and which tasks could be pure', () => {
  const [spent, pure, container] = advice(chain());
  assert.match(spent!, /about 6s of its 7s starting pods/);
  assert.match(pure!, /`pure: true`.*`narrow`.* fits a, b,/);
  assert.match(container!, /`fusion: container`/);
});

test('nothing is said unless starting pods took most of the time, and long enough to matter', () => {
  for (const times of [{ work: 2100 }, { idle: 5000 }, { wait: 60_000 }, { wait: 900 }])
    assert.deepEqual(advice(chain(), times), [], JSON.stringify(times));
});

test('a fan-out is told only of `fusion: container`', () => {
  assert.deepEqual(remedies(spec({ a: {}, b: { partitions: 9 }, c: {} }, 'a>b b>c', scripts)), ['fusion: container']);
});

test('partitions joined by a narrow edge are told of `pure`, unless they have it or refuse it', () => {
  const given = (pure?: boolean) => remedies(spec({ a: { partitions: 9, pure }, b: {} }, 'a>b:narrow', scripts));
  assert.deepEqual(given(), ['pure: true', 'fusion: container']);
  assert.deepEqual(given(true), ['fusion: container']);
  assert.deepEqual(given(false), ['fusion: container']);
});

test('under `fusion: none`, `pure` would change nothing', () => {
  assert.deepEqual(remedies(chain({ ...scripts, fusion: 'none' })), ['fusion: container']);
});

test('nothing is said to a run that shares all it can', () => {
  assert.deepEqual(advice(chain({ ...scripts, fusion: 'container' })), []);
  assert.deepEqual(advice(spec({ a: { pure: true }, b: {} }, 'a>b:narrow', scripts)), []);
  assert.deepEqual(advice(spec({ a: {}, b: { image: 'other' } }, 'a>b', scripts)), []);
  assert.deepEqual(advice(chain({})), [], "an image's own entrypoint shares with nobody");
  assert.deepEqual(advice(chain(), { notes: { fusionRefused: 'attach is forbidden' } }), []);
});
