// The entry of a thread that splits some sections of a large file.
import { on } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import type { ReadSettings } from '../../../shared/read.ts';
import type { Rule } from '../../../shared/rule.ts';
import { type Failure, failureOf } from '../../core/errors.ts';
import { openText } from '../../sources/file-text.ts';
import { Splitter } from './splitter.ts';
import type { Counted } from './tally.ts';
import { BandWriter, type Targets } from './writer.ts';

export interface ThreadPlan {
  file: string;
  read: ReadSettings;
  rule: Rule;
  targets: Targets | undefined;
}

/** A section's rows are held back until the order to write them. */
export type Order = { from: number; until: number } | 'write';
export type Reply = { next: number; counted: Counted } | 'written' | { failure: Failure };

const { file, read, rule, targets }: ThreadPlan = workerData;
const reply = (message: Reply) => parentPort!.postMessage(message);

try {
  const splitter = await Splitter.open(await openText(file, read.encoding), read, rule);
  const writer = targets && new BandWriter(targets);
  for await (const [order] of on(parentPort!, 'message') as AsyncIterable<[Order]>) {
    if (order === 'write') {
      await writer?.flush();
      reply('written');
      continue;
    }
    for (splitter.next = order.from; splitter.next < order.until && !splitter.sawEnd; ) {
      const batch = await splitter.step(order.until);
      writer?.add(batch);
    }
    reply({ next: splitter.next, counted: splitter.tally.take() });
  }
} catch (error) {
  reply({ failure: failureOf(error) });
}
