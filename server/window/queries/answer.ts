import type { Draft } from '../../../shared/rule.ts';
import { withDraft } from '../../model/draft.ts';
import { isSourceChanged } from '../cache/fill.ts';
import { selectForCorrection } from '../corrections/select.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import { score } from '../tuning/score.ts';
import { suggest } from '../tuning/suggest.ts';
import type { Window } from '../window.ts';
import type { QueryContext, Windows } from '../windows.ts';
import { chart } from './chart.ts';
import { differencesCsv, episodesCsv, readingsCsv } from './csv.ts';
import { density, keysAt } from './density.ts';
import { distribution } from './distribution.ts';
import { allEpisodes, episodePage } from './episodes.ts';
import { groupList } from './groups.ts';
import { keyThresholds } from './key-thresholds.ts';
import { keyPage } from './keys.ts';
import { pace } from './pace.ts';
import { pastOf } from './past.ts';
import { comparedRule, movedKeys, preview, sentTotals } from './preview.ts';
import { isDownload, type Query, type Task } from './query.ts';
import { rejectedPage } from './rejected.ts';
import { compile } from './replay.ts';
import { tiles } from './tiles.ts';
import { trends } from './trends.ts';

/** Retention or compaction may take records away between two steps of a query. */
const ATTEMPTS = 3;

function replyTo(
  { kind, body, present, retired }: Query,
  window: Window,
  history: HistorySnapshot,
  signal: AbortSignal,
) {
  const rule = currentRule(history);
  const pipeline = history.plan.name;
  const drafted = (draft: Draft, over = rule) => compile(withDraft(over, draft, history.plan.read), window.keys);
  switch (kind) {
    case 'preview':
      return preview(window, history, body, signal);
    case 'moved-keys':
      return movedKeys(window, [compile(comparedRule(window, history), window.keys), drafted(body)], body.take, signal);
    case 'groups':
      return groupList(window, signal);
    case 'totals':
      return sentTotals(window, history, signal);
    case 'distribution':
      return distribution(window, signal);
    case 'key-thresholds':
      return keyThresholds(window, rule, body, signal);
    case 'chart':
      return chart(window, history, body, signal);
    case 'density':
      return density(window, history, body, signal);
    case 'keys-at':
      return keysAt(window, history, body, signal);
    case 'pace':
      return pace(window, history, signal);
    case 'keys':
      return keyPage(window, history, body, signal);
    case 'tiles':
      return tiles(window, history, body, present!, retired, signal);
    case 'trends':
      return trends(window, history, body, signal);
    case 'score':
      // Its one watch stands alone, also where the rule has a list.
      return score(window, drafted(body, { ...rule, watch: undefined }), body, signal);
    case 'suggest':
      return suggest(window, compile(rule, window.keys), body, signal);
    case 'rejected':
      return rejectedPage(window, history, body, signal);
    case 'episodes':
      return episodePage(
        window,
        drafted(body),
        { pipeline, revision: rule.revision, take: body.take, retired },
        signal,
      );
    case 'episodes.csv':
      return episodesCsv(allEpisodes(window, drafted(body), pipeline, signal), window.covered.timed);
    case 'readings.csv':
      return readingsCsv(window, history, body.band, signal);
    case 'differences.csv':
      return differencesCsv(window, history, drafted(body), signal);
  }
}

async function carryOut(query: Query | Task, windows: Windows, history: HistorySnapshot, context: QueryContext) {
  if (query.kind === 'selection') return selectForCorrection(query.body, windows, history, context);
  // Loaded only when needed, as kafkajs is large.
  if (query.kind === 'correction')
    return (await import('../corrections/write.ts')).writeCorrection(query.body, windows, history, context);
  // A download reads records from the source, which may have lost some. The page counts them with `totals` just before.
  const rechecks = query.kind === 'totals' || isDownload(query.kind);
  const window = await windows.get(query.body, history, context, rechecks);
  if (query.kind !== 'past') return replyTo(query, window, history, context.signal);
  const rule = currentRule(history);
  return pastOf(window, compile(rule, window.keys), { ...query.body, revision: rule.revision }, context.signal);
}

/** The body of the reply, in parts. */
export async function* answer(
  query: Query | Task,
  windows: Windows,
  history: HistorySnapshot,
  context: QueryContext,
): AsyncGenerator<string, unknown> {
  for (let attempt = 1, hasBegun = false; ; attempt++) {
    try {
      const reply = await carryOut(query, windows, history, context);
      hasBegun = true;
      return Symbol.asyncIterator in reply ? yield* reply : yield JSON.stringify(reply);
    } catch (error) {
      if (isSourceChanged(error)) windows.forgetWindows();
      if (!isSourceChanged(error) || hasBegun || attempt === ATTEMPTS) throw error;
    }
  }
}
