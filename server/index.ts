export { type Context, type OutputTag, outputTag, type ProcessFunction, type Reading } from './core/process-api.ts';
export { javaDouble } from './formats/shape-double.ts';
