import type { Storage } from '../api/storage.ts';
import type { Api } from '../kube/client.ts';
import type { Clock } from '../kube/clock.ts';
import type { Log } from '../kube/task-group.ts';
import type { Metrics } from './metrics.ts';

/** Everything that the controller of runs touches outside itself. The simulator gives it another API server and clock. */
export interface Dependencies {
  api: Api;
  clock: Clock;
  log: Log;
  metrics: Pick<Metrics, 'runFinished' | 'taskFinished' | 'schedulingDelay'>;
  agentImage: string;
  defaultStorage: Storage;
}
