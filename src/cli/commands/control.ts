import type { Command } from 'commander';
import type { ApprovalDecision, DagJob } from '../../api/objects.ts';
import * as control from '../../client/control.ts';
import { getRun, loadRun } from '../../client/load.ts';
import { withCluster } from '../cluster.ts';
import { runName } from '../names.ts';
import type { ClusterOptions } from '../options.ts';
import { print } from '../output.ts';

export const cancel = (command: Command): void => request(command, control.cancel, 'is being cancelled');
export const suspend = (command: Command): void =>
  request(command, control.suspend, 'is suspended; running pods finish');
export const resume = (command: Command): void => request(command, control.resume, 'is resumed');
export const approve = (command: Command): void => decision(command, 'approve', 'approved');
export const reject = (command: Command): void => decision(command, 'reject', 'rejected');

function request(command: Command, annotationsFor: (job: DagJob) => control.Annotations, done: string): void {
  command.argument('<name>', 'the run', runName).action((name: string, options: ClusterOptions) =>
    withCluster(options, async ({ kube, namespace }) => {
      const job = await getRun(kube, namespace, name);
      await control.annotate(kube, job, annotationsFor(job));
      print(`${name} ${done}`);
    }),
  );
}

function decision(command: Command, verdict: ApprovalDecision['decision'], done: string): void {
  command
    .argument('<name>', 'the run', runName)
    .argument('[task]', 'the task (default: the only one that waits)')
    .option('--note <text>', 'a reason, kept with the decision')
    .action((name: string, named: string | undefined, options: ClusterOptions & { note?: string }) =>
      withCluster(options, async ({ kube, namespace }) => {
        const run = await loadRun(kube, namespace, name);
        const [task, ...others] = named === undefined ? control.awaitingApproval(run) : [named];
        if (task === undefined) throw new Error(`no task of ${name} is waiting for approval`);
        if (others.length > 0)
          throw new Error(`several tasks wait for approval: name one of ${[task, ...others].join(', ')}`);
        await control.annotate(kube, run.job, control.decide(run, task, verdict, options.note));
        print(`${task} of ${name} is ${done}`);
        if (verdict === 'approve' && run.status.phase === 'Suspended')
          print('The run is suspended, so the task waits for that too.');
      }),
    );
}
