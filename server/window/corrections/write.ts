import { CorrectionBatches } from '../../connectors/kafka/corrections.ts';
import { withCluster } from '../../kafka/cluster.ts';
import type { Correction, CorrectionProgress } from '../../model/correction.ts';
import { withDraft } from '../../model/draft.ts';
import { connectionOf } from '../../model/plan.ts';
import { takeOverCorrection } from '../../state/correction-progress.ts';
import type { HistorySnapshot } from '../history.ts';
import { Originals } from '../originals.ts';
import { differencesIn } from '../queries/differences.ts';
import { originOf } from '../queries/rejected.ts';
import { compile } from '../queries/replay.ts';
import { lostMeanwhile } from '../sent.ts';
import type { QueryContext, Windows } from '../windows.ts';
import { lostToCompaction, refuseFormerSettings } from './select.ts';

/** Records wait in memory until one of these is reached, so no transaction is open while the source is read. */
const COMMIT = { bytes: 4 << 20, ms: 100 };

/** Goes on from the correction's last commit to its end. After any failure it can be called again. */
export function writeCorrection(
  correction: Correction,
  windows: Windows,
  history: HistorySnapshot,
  context: QueryContext,
): Promise<CorrectionProgress> {
  const { plan } = history;
  const { signal } = context;
  return withCluster(connectionOf(plan), async (cluster) => {
    const { saved, allowedBytes, commit, finish } = await takeOverCorrection(cluster, plan, correction, signal);
    const progress = structuredClone(saved);
    const { positions } = progress;
    refuseFormerSettings(history, correction);
    const window = await windows.select(correction, positions, history, context);
    const batches = await CorrectionBatches.open(cluster, plan, correction, history.cursors.length);
    const rule = withDraft(history.revisions[correction.basedOn - 1]!, correction.draft, plan.read);
    const comparison = {
      draft: compile(rule, window.keys),
      spansOf: (wanted: number) => correction.partitions.find(({ partition }) => partition === wanted)!.spans,
    };
    let committedAt = performance.now();
    let mostBytes = allowedBytes();
    const isDue = () => batches.bytes >= mostBytes || performance.now() - committedAt >= COMMIT.ms;
    const save = async () => {
      signal.throwIfAborted();
      await commit(batches.take(), progress);
      committedAt = performance.now();
      mostBytes = Math.min(COMMIT.bytes, allowedBytes());
    };

    const originals = new Originals(window, signal);
    const pieces = window.pieces.filter(({ chunk }) => chunk.to > (positions[chunk.partition] ?? 0));
    try {
      for await (const { rows, was, changed } of differencesIn(window, history, comparison, signal, pieces)) {
        const columns = await rows.load();
        const { length, position, band } = columns;
        const { partition } = rows.piece.chunk;
        const done = positions[partition] ?? 0;
        let passed = position.subarray(0, length).filter((at) => at < done).length;
        const passTo = (next: number) => {
          for (; passed < length && position[passed]! < next; passed++) progress.read++;
          positions[partition] = Math.max(done, next);
        };
        for (const row of changed.filter((each) => position[each]! >= done)) {
          // The readings of one position are committed together.
          if (position[row] !== positions[partition]) {
            passTo(position[row]!);
            if (isDue()) await save();
          }
          const [batch, own] = await originals.find(originOf(columns, row));
          batches.add(batch, own, rule.bands[was[row]!]!, rule.bands[band[row]!]!);
          progress.written++;
        }
        passTo(rows.piece.chunk.to);
        if (isDue()) await save();
      }
    } finally {
      await originals.close();
    }
    await save();
    await finish();
    if (!correction.acceptLoss && (await lostToCompaction(window, progress.read, correction.readings)))
      throw lostMeanwhile();
    return progress;
  });
}
