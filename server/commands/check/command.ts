import { Command } from 'commander';
import { brokersOption, stateOption } from '../options.ts';

export function checkCommand(): Command {
  return new Command('check')
    .description('validate pipeline files, and test their brokers, rights and saved state, without changing anything')
    .argument('<pipelines...>', 'pipeline files in YAML')
    .addOption(brokersOption())
    .addOption(stateOption())
    .addHelpText('after', '\nExample:\n  sidestream check sensors.yaml')
    .action(async (paths: string[], flags) => (await import('./check.ts')).check(paths, flags));
}
