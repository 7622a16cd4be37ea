/** A model of the Job controller and the garbage collector: one pod for each index, and now and then a second. */
import { formatRanges } from '../../src/api/ranges.ts';
import { INDEX_ANNOTATION, JOB_LABEL } from '../../src/executors/job/status/observed.ts';
import type { ApiServer } from './api-server.ts';
import type { Timeline } from './timeline.ts';

export function startJobController(time: Timeline, server: ApiServer): void {
  const endedIndexes = new Map<string, Map<number, boolean>>();
  const counted = new Set<string>();
  const lives = (name: string, uid: string): boolean => server.get('jobs', name)?.metadata.uid === uid;

  function makePod({ metadata: { name, uid }, spec }: any, index: number): void {
    if (!lives(name, uid)) return;
    const { labels, annotations } = spec.template.metadata;
    server.create('pods', {
      metadata: {
        generateName: spec.completions ? `${name}-${index}-` : `${name}-`,
        labels: { ...labels, [JOB_LABEL]: name, owner: uid },
        annotations: { ...annotations, ...(spec.completions && { [INDEX_ANNOTATION]: `${index}` }) },
      },
      spec: spec.template.spec,
      status: { phase: 'Pending' },
    });
  }

  function countEnd({ labels, annotations }: any, succeeded: boolean): void {
    const ended = endedIndexes.get(labels.owner)!;
    const index = Number(annotations[INDEX_ANNOTATION] ?? 0);
    if (ended.has(index) || !lives(labels[JOB_LABEL], labels.owner)) return;
    const job = server.get('jobs', labels[JOB_LABEL]);
    // With a stale copy of the Job, the real one forgets that the index has had its pod.
    if (time.chance(0.03)) makePod(job, index);
    const done = ended.set(index, succeeded).size === (job.spec.completions ?? 1);
    const conditions = done ? [{ type: ended.values().every(Boolean) ? 'Complete' : 'Failed', status: 'True' }] : [];
    const ranges = (wanted: boolean) =>
      job.spec.completions &&
      formatRanges([...ended.keys()].filter((at) => ended.get(at) === wanted).sort((a, b) => a - b));
    server.put('jobs', {
      ...job,
      status: { conditions, completedIndexes: ranges(true), failedIndexes: ranges(false) },
    });
  }

  server.listeners.add((kind, object, deleted) => {
    const { metadata } = object;
    if (kind === 'pods' && (deleted || /Succeeded|Failed/.test(object.status.phase))) {
      // A pod's finalizer keeps it until it is counted, so the first end that is seen is the one that counts.
      if (counted.has(metadata.uid)) return;
      counted.add(metadata.uid);
      time.after(time.between(1, 1000), () => countEnd(metadata, object.status.phase === 'Succeeded'));
    } else if (kind === 'jobs' && deleted) {
      time.after(time.between(1, 500), () => {
        // The run takes over the pods that are to stay.
        for (const pod of server.list('pods', `owner=${metadata.uid}`))
          if (!pod.metadata.ownerReferences) server.delete('pods', pod.metadata.name);
      });
    } else if (kind === 'jobs' && !endedIndexes.has(metadata.uid)) {
      endedIndexes.set(metadata.uid, new Map());
      for (let index = 0; index < (object.spec.completions ?? 1); index++) {
        time.after(time.between(1, time.chance(0.05) ? 4000 : 100), () => makePod(object, index));
      }
    }
  });
}
