import { ascii, ByteWriter } from '../../base/bytes.ts';
import { usableThreads } from '../../base/resources.ts';
import { startThread, type Thread } from '../../base/thread.ts';
import type { Text } from '../../connectors/file/text.ts';
import type { Splitter } from './splitter.ts';
import type { SectionApi, ThreadPlan } from './thread-main.ts';

/** A smaller file is done before threads would be up to speed. */
export const LEAST_SHARED_BYTES = 64 << 20;
const SECTION_BYTES = 4 << 20;
const LONGEST_LINE_BYTES = 64 << 10;
/** With more, they would only wait for their turn to write. */
const MAX_THREADS = 4;

/** Each begins after a line ending. They stop at a very long line, and the caller splits the rest by itself. */
function* sectionsOf(text: Text, start: number) {
  const probe = new ByteWriter();
  let from = start;
  while (from + SECTION_BYTES + LONGEST_LINE_BYTES < text.size()) {
    probe.size = 0;
    text.append(probe, from + SECTION_BYTES, LONGEST_LINE_BYTES);
    const lineEnd = probe.written().indexOf(ascii.LINE_FEED);
    if (lineEnd < 0) return;
    const until = from + SECTION_BYTES + lineEnd + 1;
    yield { from, until };
    from = until;
  }
  yield { from, until: Number.POSITIVE_INFINITY };
}

/** One for each core. Started early, so that they load during detection. */
export const startSectionThreads = (): Thread<SectionApi>[] =>
  Array.from({ length: Math.min(usableThreads(), MAX_THREADS) }, () =>
    startThread(new URL('../split/thread-main.js', import.meta.url), undefined),
  );

/**
 * Moves a splitter through a file, on several threads. That a section begins between two records is
 * a guess, since a record may have several lines. So its rows count only if the section before ended just there, and
 * after a wrong guess the rest is left to the splitter. So is the rest from a header that moves the columns, or
 * from a record that speaks against a guessed value.
 */
export async function splitSections(
  splitter: Splitter,
  threads: Thread<SectionApi>[],
  plan: ThreadPlan,
  onProgress: () => void,
): Promise<void> {
  const sections = sectionsOf(splitter.text, splitter.next);
  let turn = Promise.resolve(true);

  async function work({ call }: Thread<SectionApi>): Promise<void> {
    await call.open(plan);
    // Leaving this loop ends the sections for all threads.
    for (const section of sections) {
      turn = Promise.all([call.split(section.from, section.until), turn]).then(
        async ([{ next, standsAlone, counted }, wasRight]) => {
          if (!wasRight || !standsAlone || section.from !== splitter.next) return false;
          await call.write();
          splitter.next = next;
          splitter.rows.trustUpTo(next);
          splitter.tally.absorb(counted);
          onProgress();
          return true;
        },
      );
      if (!(await turn)) return;
    }
  }
  await Promise.all(threads.map(work));
}
