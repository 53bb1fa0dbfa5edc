// What the package exports. Process functions import it in every worker thread, so all that is heavy is loaded lazily.
import type { start as Start } from './start.ts';

export type { Revision } from '../shared/rule.ts';
export type { Status } from '../shared/status.ts';
export { SidestreamError } from './base/errors.ts';
export type { Log } from './base/log.ts';
export { type Context, type OutputTag, outputTag, type ProcessFunction, type Reading } from './model/process-api.ts';
export type { PipelineSettings, StartedPipeline, StartOptions } from './start.ts';
export { javaDouble } from './worker/shape/java-double.ts';

/** Starts a pipeline from its settings, or from the path of a pipeline file. */
export const start: typeof Start = async (pipeline, options) => (await import('./start.ts')).start(pipeline, options);
