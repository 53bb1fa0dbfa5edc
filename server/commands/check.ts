import { Command } from 'commander';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { type Failure, failureOf, SidestreamError, withFlags } from '../base/errors.ts';
import { brokersOption, stateOption } from './options.ts';

const printOk = (finding: string) => process.stdout.write(`ok  ${finding}\n`);
const warn = (doubt: string) => process.stdout.write(`?   ${doubt}\n`);

export function checkCommand(): Command {
  return new Command('check')
    .description('validate pipeline files, and test their brokers, rights and saved state, without changing anything')
    .argument('<pipelines...>', 'pipeline files in YAML')
    .addOption(brokersOption())
    .addOption(stateOption())
    .addHelpText('after', '\nExample:\n  sidestream check sensors.yaml')
    .action(async (paths: string[], { state, ...flags }: { brokers?: string[]; state: string }) => {
      const [{ loadPipelineFile }, { refuseCycles }, { planOf }, { inspect }] = await Promise.all([
        import('../runtime/plan/load.ts'),
        import('../runtime/plan/cycles.ts'),
        import('../runtime/plan/resolve.ts'),
        import('../runtime/inspect.ts'),
      ]);
      const failures: Failure[] = [];
      const valid: PipelineConfig[] = [];
      for (const path of paths) {
        try {
          const config = await loadPipelineFile(path, flags);
          refuseCycles([...valid, config]);
          valid.push(config);
          printOk(`${path} is valid`);
          failures.push(...(await inspect(planOf(config), printOk, { state, warn })));
        } catch (error) {
          failures.push(failureOf(error));
        }
      }
      if (failures.length === 0) return;
      const kind = failures.every(({ kind }) => kind === 'usage') ? 'usage' : 'fatal';
      throw new SidestreamError(kind, 'check_failed', [...new Set(failures.map(withFlags))].join('\n'));
    });
}
