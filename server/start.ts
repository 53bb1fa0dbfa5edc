import { fileURLToPath } from 'node:url';
import { isMainThread } from 'node:worker_threads';
import { type RuleChange, ruleChangeSchema } from '../shared/api.ts';
import type { PipelineConfig, PipelineInput } from '../shared/pipeline.ts';
import type { Revision } from '../shared/rule.ts';
import type { Status } from '../shared/status.ts';
import { deferred } from './base/backoff.ts';
import { failureOf, parseSettings, SidestreamError } from './base/errors.ts';
import { createLog, type Log } from './base/log.ts';
import { type Pipeline, startPipeline } from './runtime/pipeline.ts';
import { checkPipeline } from './runtime/plan/check.ts';
import { refuseCycles } from './runtime/plan/cycles.ts';
import { loadPipelineFile } from './runtime/plan/load.ts';
import type { RunOptions } from './runtime/start/decision.ts';
import type { DashboardOptions } from './web/options.ts';
import type { Dashboard } from './web/server.ts';

/** As in a pipeline file, with paths relative to the working folder. */
export type PipelineSettings = Omit<PipelineInput, 'process'> & { process?: string | URL };

export interface StartOptions extends Partial<Pick<RunOptions, 'state' | 'resume' | 'reset' | 'historyCache'>> {
  /** Off by default. */
  dashboard?: boolean | Partial<DashboardOptions>;
  /** Standard error by default. */
  log?: Log;
}

export interface StartedPipeline {
  /** Resolves when a finite source ends or the pipeline is stopped, and rejects when it fails for good. */
  readonly done: Promise<void>;
  /** The dashboard's address, if there is one. */
  readonly url: string | undefined;
  status(): Status;
  /** Based on the current revision, unless the change says otherwise. */
  changeRule(change: Partial<RuleChange>): Promise<Revision>;
  /** Commits, and closes the dashboard. Without a dashboard, this happens by itself before `done`. */
  stop(): Promise<void>;
}

const pathOf = (place: string | URL) => (place instanceof URL ? fileURLToPath(place) : place);

async function configOf(pipeline: PipelineSettings | string | URL): Promise<PipelineConfig> {
  if (typeof pipeline === 'string' || pipeline instanceof URL) return loadPipelineFile(pathOf(pipeline));
  if (typeof pipeline.process === 'function') {
    const message =
      'A process function runs in worker threads. Make it the default export of a module, and give its path.';
    throw new SidestreamError('usage', 'process_invalid', message);
  }
  return checkPipeline({ ...pipeline, process: pipeline.process && pathOf(pipeline.process) }, '.');
}

async function changeRule(pipeline: Pipeline, change: Partial<RuleChange>): Promise<Revision> {
  const based = { basedOn: pipeline.view().rule?.revision ?? 1, ...change };
  return pipeline.changeRule(parseSettings(ruleChangeSchema, based, 'invalid_rule')).catch((refusal) => {
    if (change.basedOn === undefined && failureOf(refusal).code === 'stale_revision')
      return changeRule(pipeline, change);
    throw refusal;
  });
}

function checkChoices(resume: unknown = false, reset: unknown = false): void {
  if (typeof resume === 'boolean' && typeof reset === 'boolean' && !(resume && reset)) return;
  throw new SidestreamError('usage', 'wrong_call', 'Give resume and reset as true or false, and not both as true.');
}

/** All that this process has started and that has not ended. */
const running = new Set<PipelineConfig>();

async function startChecked(config: PipelineConfig, options: RunOptions, log: Log): Promise<Pipeline> {
  checkChoices(options.resume, options.reset);
  refuseCycles([...running, config]);
  running.add(config);
  const forget = () => running.delete(config);
  const starting = startPipeline(config, { ...options, pipelineCount: running.size }, log);
  starting.then(({ done }) => done).then(forget, forget);
  return starting;
}

async function serve(
  pipeline: Pipeline,
  options: Partial<DashboardOptions> & { state: string },
  log: Log,
  usePage: (pageUrl?: string) => void,
): Promise<Dashboard> {
  try {
    const { startDashboard } = await import('./web/server.ts');
    const pipelines = new Map([[pipeline.plan.name, pipeline]]);
    const dashboard = await startDashboard(pipelines, { ...options, host: options.host ?? '127.0.0.1' }, log);
    usePage(dashboard.pageUrl);
    return dashboard;
  } catch (error) {
    const stopped = pipeline.stop();
    usePage();
    await stopped;
    throw error;
  }
}

export async function start(
  settings: PipelineSettings | string | URL,
  { state = '.sidestream', resume, reset, historyCache, dashboard: served, log = createLog() }: StartOptions = {},
): Promise<StartedPipeline> {
  if (!isMainThread) {
    // A module that is both the program and its process function would start pipelines without end.
    const message = 'Call start in the main thread, and from another module than the process function.';
    throw new SidestreamError('usage', 'wrong_call', message);
  }
  const page = deferred<string | undefined>();
  const options = { state, resume, reset, historyCache, pageUrl: served ? page.promise : undefined };
  const pipeline = await startChecked(await configOf(settings), options, log);
  const dashboard = served
    ? await serve(pipeline, { state, historyCache, ...(served !== true && served) }, log, page.resolve)
    : undefined;
  const stop = () => pipeline.stop().finally(() => dashboard?.close());
  return {
    // Not caught here: a failure that the program ignores must not pass in silence.
    done: pipeline.done.finally(() => (dashboard ? undefined : stop())),
    url: dashboard?.url,
    status: () => pipeline.status(),
    changeRule: (change) => changeRule(pipeline, change),
    stop,
  };
}
