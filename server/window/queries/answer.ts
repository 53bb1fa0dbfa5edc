import type { Draft } from '../../../shared/rule.ts';
import { withDraft } from '../../model/draft.ts';
import { isSourceChanged } from '../cache/fill.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import type { Window } from '../window.ts';
import type { QueryContext, Windows } from '../windows.ts';
import { chart } from './chart.ts';
import { episodesCsv, readingsCsv } from './csv.ts';
import { density, keysAt } from './density.ts';
import { distribution } from './distribution.ts';
import { allEpisodes, episodePage } from './episodes.ts';
import { groupList } from './groups.ts';
import { keyThresholds } from './key-thresholds.ts';
import { keyPage } from './keys.ts';
import { pace } from './pace.ts';
import { movedKeys, preview, sentTotals } from './preview.ts';
import type { Query } from './query.ts';
import { rejectedPage } from './rejected.ts';
import { compile } from './replay.ts';
import { tiles } from './tiles.ts';
import { trends } from './trends.ts';

/** Retention or compaction may take records away between two steps of a query. */
const ATTEMPTS = 3;

function replyTo({ kind, body, present }: Query, window: Window, history: HistorySnapshot, signal: AbortSignal) {
  const rule = currentRule(history);
  const pipeline = history.plan.name;
  const drafted = (draft: Draft) => compile(withDraft(rule, draft, history.plan.read), window.keys);
  switch (kind) {
    case 'preview':
      return preview(window, history, body, signal);
    case 'moved-keys':
      return movedKeys(window, [compile(rule, window.keys), drafted(body)], body.take, signal);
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
      return tiles(window, history, body, present!, signal);
    case 'trends':
      return trends(window, history, body, signal);
    case 'rejected':
      return rejectedPage(window, history, body, signal);
    case 'episodes':
      return episodePage(window, drafted(body), { pipeline, revision: rule.revision, take: body.take }, signal);
    case 'episodes.csv':
      return episodesCsv(allEpisodes(window, drafted(body), pipeline, signal), window.covered.timed);
    case 'readings.csv':
      return readingsCsv(window, history, body.band, signal);
  }
}

/** The body of the reply, in parts. */
export async function* answer(
  query: Query,
  windows: Windows,
  history: HistorySnapshot,
  context: QueryContext,
): AsyncGenerator<string, unknown> {
  for (let attempt = 1, hasBegun = false; ; attempt++) {
    try {
      const reply = await replyTo(query, await windows.get(query.body, history, context), history, context.signal);
      hasBegun = true;
      return Symbol.asyncIterator in reply ? yield* reply : yield JSON.stringify(reply);
    } catch (error) {
      if (isSourceChanged(error)) windows.forgetWindows();
      if (!isSourceChanged(error) || hasBegun || attempt === ATTEMPTS) throw error;
    }
  }
}
