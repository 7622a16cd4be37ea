/** The image's entry point: the operator alone, without the rest of the CLI. */
import { Command } from 'commander';
import { runOperator } from './operator.ts';
import { addOperatorOptions, type OperatorOptions } from './options.ts';

await runOperator(addOperatorOptions(new Command('dagjob operator')).parse().opts<OperatorOptions>());
// Anything that still holds the process, such as a watch that never listed, must not keep the pod.
setTimeout(() => process.exit(), 250).unref();
