import { Command } from 'commander';
import { type Failure, failureOf, SidestreamError } from '../core/errors.ts';
import { brokersOption } from './run-options.ts';

/** After any other failure, such as a login that is refused, every further test would only say the same. */
const CODES_TO_GO_ON_AFTER = ['not_authorized', 'topic_missing'];

export function checkCommand(): Command {
  return new Command('check')
    .description('validate pipeline files, reach their brokers and test the rights, without changing anything')
    .argument('<pipelines...>', 'pipeline files in YAML')
    .addOption(brokersOption())
    .addHelpText('after', '\nExample:\n  sidestream check sensors.yaml')
    .action(async (paths: string[], flags: { brokers?: string[] }) => {
      const [{ loadPipelineFile }, { inspectionsOf }] = await Promise.all([
        import('../config/load.ts'),
        import('../pipeline/inspect.ts'),
      ]);
      const failures = new Map<string, Failure>();
      for (const path of paths) {
        const config = await loadPipelineFile(path, flags);
        process.stdout.write(`ok  ${path} is valid\n`);
        for (const inspect of inspectionsOf(config)) {
          try {
            process.stdout.write(`ok  ${await inspect()}\n`);
          } catch (error) {
            const failure = failureOf(error);
            failures.set(failure.message, failure);
            if (!CODES_TO_GO_ON_AFTER.includes(failure.code)) break;
          }
        }
      }
      if (failures.size === 0) return;
      const kind = [...failures.values()].every(({ kind }) => kind === 'usage') ? 'usage' : 'fatal';
      throw new SidestreamError(kind, 'check_failed', [...failures.keys()].join('\n'));
    });
}
