/** A model of the Job controller and the garbage collector: one pod for each index, and now and then a second. */
import { formatRanges } from '../../src/api/ranges.ts';
import { INDEX_ANNOTATION, JOB_LABEL } from '../../src/executors/job/status/observed.ts';
import type { ApiServer } from './api-server.ts';
import type { Timeline } from './timeline.ts';

export function startJobController(time: Timeline, server: ApiServer): void {
  const endedIndexes = new Map<string, Set<number>>();
  const lives = (name: string, uid: string): boolean => server.get('jobs', name)?.metadata.uid === uid;

  function makePod({ metadata: { name, uid }, spec }: any, index: number): void {
    if (!lives(name, uid)) return;
    const { labels, annotations } = spec.template.metadata;
    server.create('pods', {
      metadata: {
        generateName: `${name}-`,
        labels: { ...labels, [JOB_LABEL]: name, owner: uid },
        annotations: { ...annotations, ...(spec.completions && { [INDEX_ANNOTATION]: `${index}` }) },
      },
      spec: spec.template.spec,
      status: { phase: 'Pending' },
    });
  }

  function countEnd({ labels, annotations }: any): void {
    const ended = endedIndexes.get(labels.owner)!;
    const index = Number(annotations[INDEX_ANNOTATION] ?? 0);
    if (ended.has(index) || !lives(labels[JOB_LABEL], labels.owner)) return;
    const job = server.get('jobs', labels[JOB_LABEL]);
    // With a stale copy of the Job, the real one forgets that the index has had its pod.
    if (time.chance(0.03)) makePod(job, index);
    const conditions =
      ended.add(index).size === (job.spec.completions ?? 1) ? [{ type: 'Complete', status: 'True' }] : [];
    const completedIndexes = job.spec.completions && formatRanges([...ended].sort((a, b) => a - b));
    server.put('jobs', { ...job, status: { conditions, completedIndexes } });
  }

  server.listeners.add((kind, object, deleted) => {
    const { metadata } = object;
    if (kind === 'pods' && (deleted || /Succeeded|Failed/.test(object.status.phase))) {
      time.after(time.between(1, 1000), () => countEnd(metadata));
    } else if (kind === 'jobs' && deleted) {
      time.after(time.between(1, 500), () => {
        for (const pod of server.list('pods', `owner=${metadata.uid}`)) server.delete('pods', pod.metadata.name);
      });
    } else if (kind === 'jobs' && !endedIndexes.has(metadata.uid)) {
      endedIndexes.set(metadata.uid, new Set());
      for (let index = 0; index < (object.spec.completions ?? 1); index++) {
        time.after(time.between(1, time.chance(0.05) ? 4000 : 100), () => makePod(object, index));
      }
    }
  });
}
