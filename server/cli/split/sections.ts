import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import type { Worker as Thread } from 'node:worker_threads';
import { ByteWriter } from '../../core/byte-writer.ts';
import { SidestreamError } from '../../core/errors.ts';
import { startThread } from '../../core/start-thread.ts';
import { ascii } from '../../formats/ascii.ts';
import type { Text } from '../../sources/file-text.ts';
import type { Splitter } from './splitter.ts';
import type { Order, Reply, ThreadPlan } from './thread-main.ts';

/** A smaller file is done before threads would be up to speed. */
export const LEAST_SHARED_BYTES = 64 << 20;
const SECTION_BYTES = 4 << 20;
const LONGEST_LINE_BYTES = 64 << 10;
/** With more, they would only wait for their turn to write. */
const MAX_THREADS = 4;

async function ask<Answer extends Reply>(thread: Thread, order: Order): Promise<Answer> {
  thread.postMessage(order);
  const [reply] = await once(thread, 'message');
  if (reply.failure) throw SidestreamError.from(reply.failure);
  return reply;
}

/** Each begins after a line ending. The end of the text is left out, and all of it after a very long line. */
function* sectionsOf(text: Text, start: number) {
  const probe = new ByteWriter();
  for (let from = start; from + 2 * SECTION_BYTES < text.size(); ) {
    probe.size = 0;
    text.append(probe, from + SECTION_BYTES, LONGEST_LINE_BYTES);
    const lineEnd = probe.written().indexOf(ascii.LINE_FEED);
    if (lineEnd < 0) return;
    const until = from + SECTION_BYTES + lineEnd + 1;
    yield { from, until };
    from = until;
  }
}

/**
 * Moves a splitter through most of a file, with a thread for each core. That a section begins between two records is
 * a guess, since a record may have several lines. So its rows count only if the section before ended just there, and
 * after a wrong guess the rest is left to the splitter.
 */
export async function splitSections(splitter: Splitter, plan: ThreadPlan, onProgress: () => void): Promise<void> {
  const sections = sectionsOf(splitter.text, splitter.next);
  let turn = Promise.resolve(true);

  async function work(thread: Thread): Promise<void> {
    // Leaving this loop ends the sections for all threads.
    for (const section of sections) {
      const cut = ask<Extract<Reply, { next: number }>>(thread, section);
      turn = Promise.all([cut, turn]).then(async ([{ next, counted }, wasRight]) => {
        if (!wasRight || section.from !== splitter.next) return false;
        await ask(thread, 'write');
        splitter.next = next;
        splitter.tally.absorb(counted);
        onProgress();
        return true;
      });
      if (!(await turn)) return;
    }
  }

  const threads = Array.from({ length: Math.min(availableParallelism(), MAX_THREADS) }, () =>
    startThread(new URL('../split/thread-main.js', import.meta.url), plan),
  );
  await Promise.all(threads.map(work)).finally(() => Promise.all(threads.map((thread) => thread.terminate())));
}
