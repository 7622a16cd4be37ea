import type { Command } from 'commander';
import { addOperatorOptions } from '../../operator/options.ts';

export function declare(command: Command): void {
  addOperatorOptions(command);
  command.action(async () => {
    const { runOperator } = await import('../../operator/operator.ts');
    await runOperator(command.opts());
  });
}
