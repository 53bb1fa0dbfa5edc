import type { ReactNode } from 'react';
import { formatCount, formatCountOf, formatDuration, formatShare, UNKNOWN } from '../../shared/format.ts';
import type { Coverage, Preview } from '../../shared/window.ts';
import { BandName } from '../controls/labels.tsx';
import { usePipeline } from '../page/pipeline-context.ts';
import type { Comparison } from './use-preview.ts';

function Fact({ name, was, is }: { name: ReactNode; was?: string | false; is: ReactNode }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd className="number">
        {was && (was !== UNKNOWN || is !== UNKNOWN) && `${was} → `}
        <b>{is}</b>
      </dd>
    </div>
  );
}

function coverageText({ readings, from, to, timed }: Coverage, isNewest: boolean): string {
  const span = timed && from !== null && to !== null ? ` (${formatDuration(to - from)})` : '';
  return `On ${isNewest ? 'the last ' : ''}${formatCountOf(readings, 'reading')}${span}`;
}

interface Props extends Comparison {
  isNewest: boolean;
}

/** Exact counts from the routing code, for the rule and for the draft. */
export function PreviewFacts({ preview, compares, watched, episodesBefore, isNewest }: Props) {
  const { rule } = usePipeline();
  const routed = preview ? preview.in - preview.rejected : 0;
  const before = compares && preview?.current;
  const longest = (episodes?: Preview['episodes']) =>
    episodes?.count && preview?.covered.timed ? formatDuration(episodes.longestMs) : UNKNOWN;
  return (
    <section className="preview muted" aria-label="Preview">
      <p className="clipped">{preview ? coverageText(preview.covered, isNewest) : 'Nothing to preview yet'}</p>
      <dl>
        {[...rule.bands.entries()].reverse().map(([band, name]) => (
          <Fact
            key={name}
            name={
              <>
                <BandName band={band} /> {preview && formatCount(preview.bands[name])}
              </>
            }
            was={before && formatShare(before.bands[name] ?? 0, routed)}
            is={formatShare(preview?.bands[name] ?? 0, routed)}
          />
        ))}
        {rule.bands.length > 1 && (
          <>
            <Fact
              name="Would change side"
              is={before ? <span className="drafted">{formatCount(preview.changed)}</span> : UNKNOWN}
            />
            <Fact
              name={<span className="clipped">Episodes in {watched}</span>}
              was={before && formatCount(episodesBefore?.count)}
              is={formatCount(preview?.episodes?.count)}
            />
            <Fact name="Longest" was={before && longest(episodesBefore)} is={longest(preview?.episodes)} />
          </>
        )}
      </dl>
    </section>
  );
}
