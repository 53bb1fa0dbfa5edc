import { useState } from 'react';
import { formatCount, formatCountOf, formatDuration } from '../../shared/format.ts';
import { watchesOf } from '../../shared/watch.ts';
import { watchText } from '../../shared/watch-text.ts';
import type { EpisodePage } from '../../shared/window.ts';
import { Button } from '../controls/buttons.tsx';
import { Notice } from '../controls/notice.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { BandName } from '../pipeline/labels.tsx';
import { useDraft } from '../rule/use-draft.ts';
import { DownloadButton, pinnedWindow } from '../window/download-button.tsx';
import { useWindow } from '../window/use-window.ts';
import { WindowNote } from '../window/window-note.tsx';
import { useZone } from '../zone/use-zone.ts';
import { EpisodeTable } from './episode-table.tsx';

/** The alarms that are open, and those of the range that the page shows. */
export function Episodes() {
  const { info, isReadable } = usePipeline();
  const { drafted, changes } = useDraft();
  const answer = useWindow<EpisodePage>('episodes', changes);
  const page = answer.data;
  const isOfDraft = Object.keys(answer.details ?? {}).length > 0;
  const watches = watchesOf(drafted);
  return (
    <>
      <OpenEpisodes page={page} />
      {page?.keysSpread && (
        <Notice tone="caution" title="Some keys lie in several partitions.">
          This list joins them, but live alarms follow each partition alone and may repeat. Have the producer use the
          reading's key as the Kafka key, so that each key stays in one partition.
        </Notice>
      )}
      {!!page?.oddTimes && (
        <Notice tone="caution" title={`Passed over for an odd time: ${formatCountOf(page.oddTimes, 'reading')}.`}>
          Such a time cannot be read, lies before its key's newest, or is far off. Watches follow each key's readings in
          the order of the source, so a file in another order should be sorted by time.
        </Notice>
      )}
      <div className="row">
        <h3>
          {page ? formatCountOf(page.count, 'alarm') : 'Alarms'}
          {!drafted.watch && (
            <>
              , if set on <BandName band={drafted.bands.length - 1} />
            </>
          )}
          {!!page?.count &&
            page.covered.timed &&
            `${drafted.watch ? ',' : ';'} the longest ${formatDuration(page.longestMs)}`}
        </h3>
        {page && (
          <span className={isOfDraft ? 'pill drafted' : 'pill muted'}>
            under {isOfDraft ? 'the draft' : `revision ${page.revision}`}
          </span>
        )}
        <span className="muted pushed">{watches.length === 1 && watchText(watches[0]!)}</span>
        <DownloadButton
          subject="alarms"
          path="episodes.csv"
          info={info}
          window={isReadable ? pinnedWindow(answer) : undefined}
          details={answer.details}
          count={page?.covered.readings}
          recount={({ covered }) => covered.readings}
        />
      </div>
      <p className="small muted">
        <WindowNote answer={answer}>
          {page &&
            page.count > page.rows.length &&
            `The longest ${formatCount(page.rows.length)} are listed; the download has all.`}
        </WindowNote>
      </p>
      {page && <EpisodeTable label="Alarms in this range" episodes={page.rows} covered={page.covered} />}
    </>
  );
}

/** A snapshot of the open episodes, since a live list would move rows under the pointer. */
function OpenEpisodes({ page }: { page: EpisodePage | undefined }) {
  const { store, isTimed, group } = usePipeline();
  const takeSnapshot = () => ({ episodes: store.view.status.episodes, at: store.now });
  const [{ episodes, at }, setSnapshot] = useState(takeSnapshot);
  const zone = useZone();
  if (!episodes) return <p className="muted">Nothing is watched live. Add a watch and apply it to get alarms.</p>;
  const { count, longest } = episodes;
  const rows = longest.map((episode) => {
    // Live tracking does not count rows, but the range's list has the same episode if it began in the range.
    const start = isTimed ? episode.start : (page?.rows.find(({ id }) => id === episode.id)?.start ?? 0);
    return { ...episode, start, end: start + episode.durationMs, goesOn: false };
  });
  return (
    <>
      <div className="row compact">
        <h3>
          {count ? formatCount(count) : 'None'} open at {zone.clock(at)}
          {group !== null && ', in all groups'}
          {count > longest.length && `; the worst ${longest.length}`}
        </h3>
        <Button className="pushed" onClick={() => setSnapshot(takeSnapshot)}>
          Refresh
        </Button>
      </div>
      <EpisodeTable label="Open alarms" episodes={rows} covered={isTimed ? undefined : page?.covered} />
    </>
  );
}
