import { fileURLToPath } from 'node:url';
import { isAsyncFunction, isGeneratorFunction } from 'node:util/types';
import { createJiti } from 'jiti';
import { messageOf, SidestreamError } from '../base/errors.ts';
import type { ProcessFunction } from '../model/process-api.ts';

/** Loads the default export of a TypeScript or JavaScript module. */
export async function loadProcessFunction(path: string): Promise<ProcessFunction> {
  const refusal = (reason: string, cause?: unknown) =>
    new SidestreamError('usage', 'process_invalid', `The process module ${path} ${reason}`, { cause });
  // The alias serves modules that lie outside any project. The cache would be in a folder that all users share.
  const alias = { sidestream: fileURLToPath(new URL('../index', import.meta.url)) };
  const jiti = createJiti(import.meta.url, { alias, fsCache: false });

  const exported = await jiti.import(path, { default: true }).catch((cause) => {
    throw refusal(`cannot be loaded. Correct it and start again: ${messageOf(cause)}`, cause);
  });
  if (typeof exported !== 'function') {
    throw refusal('has no function as its default export. Write: export default (reading, context) => { ... }');
  }
  if (isAsyncFunction(exported) || isGeneratorFunction(exported)) {
    throw refusal('exports an async or generator function. Make it a plain one: it must emit before it returns.');
  }
  if (/^class\b/.test(Function.prototype.toString.call(exported))) {
    throw refusal('exports a class. Export a plain function: export default (reading, context) => { ... }');
  }
  return exported as ProcessFunction;
}
