import { SidestreamError } from '../base/errors.ts';
import { REJECTED } from '../model/batch.ts';
import type { Guard } from './guard.ts';

/**
 * Stops at a record whose schema cannot be compiled. All before it is routed, so the offset can be moved past it.
 * Samples and windows have no guard, and count such a record as rejected.
 */
export const schemaGuard: Guard = async function* (batches) {
  for await (const batch of batches) {
    const { unusableSchema, partition } = batch;
    if (!unusableSchema) {
      yield batch;
      continue;
    }
    let [row, untimed] = [0, 0];
    for (; row < batch.length && batch.message[row]! < unusableSchema.message; row++)
      if (batch.untimed > 0 && batch.band[row] !== REJECTED && Number.isNaN(batch.time[row])) untimed++;
    batch.endBefore(unusableSchema.message, row, untimed);
    const place = `offset ${batch.next} of partition ${partition}`;
    yield batch;
    const message = `${unusableSchema.why}. Its records stay unread in the topic, from ${place}, and none is rejected.`;
    throw new SidestreamError('fatal', 'schema_unusable', message);
  }
};
