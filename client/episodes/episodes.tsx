import { formatCount, formatCountOf, formatDuration } from '../../shared/format.ts';
import { watchOf } from '../../shared/thresholds.ts';
import type { EpisodePage, WindowSpec } from '../../shared/window.ts';
import type { Range } from '../charts/scale.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useWindow } from '../connection/use-window.ts';
import { DownloadButton } from '../controls/download-button.tsx';
import { BandName } from '../controls/labels.tsx';
import { Notice } from '../controls/notice.tsx';
import { WindowNote } from '../controls/window-note.tsx';
import { useDraft } from '../rule/use-draft.ts';
import { EpisodeTable } from './episode-table.tsx';
import { OpenEpisodes } from './open-episodes.tsx';

interface Props {
  store: LiveStore;
  window: WindowSpec;
  version: string;
  onZoom(range: Range): void;
}

export function Episodes({ store, window, version, onZoom }: Props) {
  const { drafted, changes, hasChanges } = useDraft();
  const answer = useWindow<EpisodePage>('episodes', window, changes, version);
  const page = answer.data;
  const { band, deadband, hold } = watchOf(drafted);
  return (
    <>
      <OpenEpisodes store={store} onZoom={onZoom} />
      {page?.keysSpread && (
        <Notice tone="caution" title="Some keys lie in several partitions.">
          This list joins them, but live alarms follow each partition alone and may repeat. Have the producer use the
          reading's key as the Kafka key, so that each key stays in one partition.
        </Notice>
      )}
      <div className="row">
        <h3>
          {page ? formatCountOf(page.count, 'episode') : 'Episodes'} in <BandName band={drafted.bands.indexOf(band)} />
          {!!page?.count && page.covered.timed && `, the longest ${formatDuration(page.longestMs)}`}
        </h3>
        {hasChanges && <span className="pill drafted">under the draft</span>}
        <span className="muted pushed">
          deadband {deadband}, hold {hold}
        </span>
        <DownloadButton
          subject="episodes"
          path="episodes.csv"
          body={{ ...window, ...changes, pin: page?.covered.pin }}
        />
      </div>
      <p className="small muted">
        <WindowNote answer={answer}>
          {page &&
            page.count > page.rows.length &&
            `The longest ${formatCount(page.rows.length)} are listed; the download has all.`}
        </WindowNote>
      </p>
      {page && (
        <EpisodeTable label="Episodes in this range" episodes={page.rows} covered={page.covered} onZoom={onZoom} />
      )}
    </>
  );
}
