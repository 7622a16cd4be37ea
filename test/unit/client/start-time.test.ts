import assert from 'node:assert/strict';
import { test } from 'node:test';
import { timeStartingPods } from '../../../src/client/start-time.ts';

type Times = [launchedAt: number | undefined, startedAt: number, finishedAt: number];

const starting = (attempts: Times[], since = 0) =>
  timeStartingPods(
    attempts.map(([launchedAt, startedAt, finishedAt]) => ({ launchedAt, startedAt, finishedAt })),
    since,
  );

const CASES: [string, Times[], number][] = [
  [
    'the waits of a chain add up',
    [
      [100, 2100, 2400],
      [2500, 4500, 4800],
    ],
    4000,
  ],
  [
    'waits side by side count once',
    [
      [100, 2100, 2400],
      [600, 2200, 2300],
    ],
    2000,
  ],
  [
    'a wait counts only while nothing runs',
    [
      [100, 1100, 5100],
      [2100, 6100, 6200],
    ],
    2000,
  ],
  [
    'a short attempt does not hide a long one beside it',
    [
      [100, 1100, 9100],
      [100, 2100, 2200],
      [100, 8100, 8200],
    ],
    1000,
  ],
  [
    'the first to be launched may be the last to start',
    [
      [100, 5100, 5200],
      [2100, 3100, 3200],
    ],
    4900,
  ],
  [
    'time with nothing launched, as for an approval, is left out',
    [
      [100, 1100, 1200],
      [9100, 10_100, 10_200],
    ],
    2000,
  ],
  [
    'a long wait, as for a node, is left out',
    [
      [100, 60_100, 60_200],
      [60_300, 61_300, 61_400],
    ],
    1000,
  ],
  [
    'a long queue of pods that keep starting counts',
    [
      [100, 10_100, 10_200],
      [100, 20_200, 20_300],
    ],
    20_000,
  ],
  [
    'a whole second stands for its middle',
    [
      [100, 2000, 3000],
      [100, 4100, 4200],
    ],
    2400 + 600,
  ],
  ['a start that was rounded to before its launch lies in the rest of that second', [[1200, 1200, 1200]], 400],
  [
    'an attempt of format 1 ran, and has no known wait',
    [
      [undefined, 1100, 3100],
      [2100, 4100, 4200],
    ],
    1000,
  ],
];

for (const [name, attempts, expected] of CASES)
  test(name, () => {
    assert.equal(starting(attempts), expected);
    assert.equal(starting(attempts.toReversed()), expected);
  });

test('the moment until a bare pod is seen to end counts, but not a back-off or a longer pause', () => {
  const bare = { launchedAt: 100, startedAt: 1000, finishedAt: 1000 };
  const next = (launchedAt: number) => ({ launchedAt, startedAt: launchedAt + 500, finishedAt: launchedAt + 600 });
  assert.equal(timeStartingPods([bare, next(2300)], 0), 1400 + 800 + 500);
  assert.equal(timeStartingPods([{ ...bare, reason: 'Error' }, next(2300)], 0), 1400 + 500);
  assert.equal(timeStartingPods([bare, next(3300)], 0), 1400 + 500);
});

test('attempts from before the given time are left out', () => {
  assert.equal(
    starting(
      [
        [100, 2100, 2400],
        [9100, 10_100, 10_200],
      ],
      9000,
    ),
    1000,
  );
});
