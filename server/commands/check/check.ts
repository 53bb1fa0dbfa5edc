import type { PipelineConfig } from '../../../shared/pipeline.ts';
import { type Failure, failureOf, SidestreamError, withFlags } from '../../base/errors.ts';
import { inspect } from '../../runtime/inspect.ts';
import { refuseCycles } from '../../runtime/plan/cycles.ts';
import { loadPipelineFile } from '../../runtime/plan/load.ts';
import { planOf } from '../../runtime/plan/resolve.ts';

const print = (mark: string, text: string) =>
  process.stdout.write(`${mark.padEnd(4)}${text.replaceAll('\n', '\n  ')}\n`);
const printOk = (finding: string) => print('ok', finding);
const warn = (doubt: string) => print('?', doubt);

export async function check(paths: string[], { state, ...flags }: { brokers?: string[]; state: string }) {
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
}
