import { once } from 'node:events';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { deferred } from '../base/backoff.ts';
import { failureOf, messageOf, SidestreamError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { sinksOf } from '../model/plan.ts';
import type { Demo } from '../runtime/demo.ts';
import type { Pipeline } from '../runtime/pipeline.ts';
import { startPipeline, untilStarted } from '../runtime/pipeline.ts';
import { checkTogether } from '../runtime/plan/check.ts';
import type { WizardOptions } from '../web/options.ts';
import type { Dashboard } from '../web/server.ts';
import { interrupted } from './interrupted.ts';
import type { RunFlags } from './options.ts';

/** Within the 10 s that a container is given. Ending without a last commit is as safe as any crash. */
const STOP_DEADLINE_MS = 7000;

/** Without the dashboard, this is the only place where rejected records show. */
function logTotals(pipeline: Pipeline, log: Log): void {
  const { state, totals } = pipeline.status();
  if (state !== 'finished') return;
  const counts = [['in', totals.in], ...Object.entries(totals.bands), ['rejected', totals.rejected]];
  log.info(`${pipeline.plan.name}: Finished: ${counts.map(([name, count]) => `${count} ${name}`).join(', ')}.`);
}

/**
 * Resolves when all pipelines are done, to whether any failed. One failure leaves the others running; it rejects when
 * none is left, or when one turns out to have been called wrongly while the command is still starting.
 */
async function outcomeOf(pipelines: Pipeline[], log: Log): Promise<boolean> {
  let failures = 0;
  const watch = (pipeline: Pipeline) => {
    // One that has waited for its source may fail long after the others began.
    const failsAtStart = untilStarted(pipeline).then(
      () => false,
      () => true,
    );
    return pipeline.done.then(
      () => logTotals(pipeline, log),
      async (error) => {
        const isWrongCall = failureOf(error).kind === 'usage' && pipeline.status().inForce === 0;
        const named = `${pipeline.plan.name}: ${messageOf(error)}`;
        if (++failures === pipelines.length || (isWrongCall && (await failsAtStart)))
          throw pipelines.length > 1 && isWrongCall ? Object.assign(error, { message: named }) : error;
        log.error(named);
      },
    );
  };
  await Promise.all(pipelines.map(watch));
  return failures > 0;
}

/**
 * Runs pipelines until they end or the user interrupts, and then lets them commit and leave. `startsLast` waits for
 * those before it, and the dashboard's address is printed without waiting for it.
 */
export async function serve(
  configs: PipelineConfig[],
  {
    startsLast,
    demos,
    ...flags
  }: RunFlags & WizardOptions & { startsLast?: PipelineConfig; demos?: Map<string, Demo> },
  log: Log,
  signal = interrupted(),
): Promise<void> {
  checkTogether(configs);
  const pipelines = new Map<string, Pipeline>();
  let dashboard: Dashboard | undefined;
  const page = deferred<string | undefined>();
  try {
    const awaited: Pipeline[] = [];
    const allStarted = () => Promise.allSettled(awaited.map(untilStarted));
    for (const config of configs) {
      const startsAfter = config === startsLast ? allStarted() : undefined;
      const demo = demos?.get(config.name);
      const options = { ...flags, startsAfter, pageUrl: page.promise, demo, pipelineCount: configs.length };
      const pipeline = await startPipeline(config, options, log);
      pipelines.set(config.name, pipeline);
      if (!startsAfter) awaited.push(pipeline);
    }
    const outcome = outcomeOf([...pipelines.values()], log);
    outcome.catch(() => {});
    const stopped = signal.aborted ? Promise.resolve(false) : once(signal, 'abort').then(() => false);
    if (flags.dashboard) dashboard = await (await import('../web/server.ts')).startDashboard(pipelines, flags, log);
    // An instance without a page may link to that of another.
    page.resolve(dashboard?.pageUrl ?? flags.publicUrl?.href);
    if (dashboard) {
      // No address is offered by a command that is about to exit. A failure needs a turn to reach `outcome`.
      await Promise.race([outcome, stopped, allStarted().then(() => nextTurn())]);
      // Where an output goes to the console, stdout holds its records and nothing else.
      const stream = configs.flatMap(sinksOf).includes('console') ? process.stderr : process.stdout;
      stream.write(`Dashboard: ${dashboard.url}\n`);
    }

    const anyFailed = await Promise.race([stopped, dashboard ? outcome.then(() => stopped) : outcome]);
    if (anyFailed) throw new SidestreamError('fatal', 'pipeline_failed', 'A pipeline failed; the log says why.');
  } finally {
    const stopping = Promise.all([...pipelines.values()].map((pipeline) => pipeline.stop())).then(() =>
      dashboard?.close(),
    );
    page.resolve(undefined);
    await Promise.race([stopping, sleep(STOP_DEADLINE_MS, undefined, { ref: false })]);
  }
}
