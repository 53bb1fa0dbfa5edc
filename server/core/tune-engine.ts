import { setFlagsFromString } from 'node:v8';

/**
 * Suits V8 to long loops over buffers. The settings hold for the whole process, and make Node compile any built-in
 * module that is loaded later from source, so call this after a thread's imports.
 */
export function tuneEngine(): void {
  // The loops are made of small functions, and run a sixth faster when all of them are inlined.
  setFlagsFromString('--max-inlined-bytecode-size=1500');
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=4000');
  // A worker's heap is tiny beside the buffers that pass through it, and would be marked ten times a second.
  setFlagsFromString('--heap-growing-percent=300');
}
