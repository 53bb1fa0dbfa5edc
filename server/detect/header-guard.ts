import { SidestreamError } from '../base/errors.ts';
import type { Plan } from '../model/plan.ts';
import type { Guard } from './guard.ts';
import { flagsOf, printable } from './question.ts';

/** Stops at a header in a topic whose columns have moved. All before it is routed, so new columns can go on from there. */
export const headerGuard = ({ commitsTo }: Plan): Guard =>
  async function* (batches) {
    for await (const batch of batches) {
      const { movedHeader, partition } = batch;
      if (!movedHeader) {
        yield batch;
        continue;
      }
      const { row, columns, untimed } = movedHeader;
      batch.endBefore(batch.message[row]!, row, untimed);
      const { next } = batch;
      yield batch;

      const flags = `${flagsOf({ columns: [columns.join(',')] })} ${commitsTo === 'memory' ? '--from latest' : '--resume'}`;
      const cause = `The header at offset ${next} of partition ${partition} has its columns in other places, so the rows after it would be misread.`;
      const message = `${cause} Once all unread rows have these columns, start with ${flags}.`;
      throw new SidestreamError('usage', 'header_moved', printable(message));
    }
  };
