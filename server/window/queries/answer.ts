import type { Window } from '../cache/window.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import { chart } from './chart.ts';
import { episodesCsv, readingsCsv } from './csv.ts';
import { distribution, keyThresholds } from './distribution.ts';
import { keyPage } from './keys.ts';
import { listEpisodes, preview } from './preview.ts';
import type { Query } from './query.ts';
import { Replay } from './replay.ts';

const json = (reply: object) => [JSON.stringify(reply)];

/** The body of the reply, in parts. */
export function answer({ kind, body }: Query, window: Window, history: HistorySnapshot): Iterable<string> {
  const rule = currentRule(history);
  switch (kind) {
    case 'preview':
      return json(preview(window, rule, body));
    case 'distribution':
      return json(distribution(window));
    case 'key-thresholds':
      return json(keyThresholds(window, rule, body.percentile, body.index));
    case 'chart':
      return json(chart(window, history, body.columns, body.only?.length ?? 0));
    case 'keys':
      return json(keyPage(window, Replay.of(window, history), rule.bands.length, body));
    case 'episodes':
      return json(listEpisodes(window, rule, body).page(history.plan.name, body.take));
    case 'episodes.csv':
      return episodesCsv(window, listEpisodes(window, rule, body), history.plan.name);
    case 'readings.csv':
      return readingsCsv(window, history, body.band);
  }
}
