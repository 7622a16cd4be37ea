/** Lets pods through the scheduling gate that their Job gave them. */
import { SCHEDULING_GATE } from '../../api/names.ts';
import { PODS } from '../../kube/resources.ts';
import type { SeenPod } from './status/observed.ts';
import type { RunContext } from '../../operator/runs/context.ts';

/** Time for the watch to show the change, or the reason that it failed, before it is asked for again. */
const SETTLE_MS = 1000;

export function liftGate({ deps, run, facts, tasks, requeue }: RunContext, { name, uid, job, gate }: SeenPod): void {
  tasks.start(`admit ${name}`, async () => {
    // Others may have gates of their own on the pod, and may lift them meanwhile.
    const path = `/spec/schedulingGates/${gate}`;
    const patch = [
      { op: 'test', path: '/metadata/uid', value: uid },
      { op: 'test', path: `${path}/name`, value: SCHEDULING_GATE },
      { op: 'remove', path },
    ];
    const trouble = await deps.api.patch(PODS, run.namespace, name, patch, { type: 'json', metadataOnly: true }).then(
      () => undefined,
      (error: Error) => `cannot let pod ${name} start: ${error.message}`,
    );
    const seen = facts.jobs.get(job);
    if (!seen) return;
    seen.gateTrouble = trouble;
    // The answer can come before the watch shows it.
    if (trouble || seen.pods.get(name)?.gate !== undefined) await tasks.sleep(SETTLE_MS);
    if (seen.pods.get(name)?.gate !== undefined) requeue(job);
  });
}
