import { Command } from 'commander';
import { brokersOption, stateOption } from '../options.ts';

export function checkCommand(): Command {
  return new Command('check')
    .description(
      'validate pipeline files, test their brokers, rights and saved state, and show their first readings, without changing anything',
    )
    .argument('<pipelines...>', 'pipeline files in YAML')
    .addOption(brokersOption())
    .addOption(stateOption())
    .addHelpText('after', '\nExample:\n  sidestream check sensors.yaml')
    .action(async (paths: string[], flags) => (await import('./check.ts')).check(paths, flags));
}
