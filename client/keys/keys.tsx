import './keys.css';
import { useMemo, useState } from 'react';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import type { KeyPage } from '../../shared/window.ts';
import { Pager } from '../controls/pager.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useWindow } from '../window/use-window.ts';
import { WindowNote } from '../window/window-note.tsx';
import { KeyTable, type Order } from './key-table.tsx';
import { OwnPercentiles } from './own-percentiles.tsx';

const PAGE_SIZE = 25;

/** The server searches, sorts and pages, so the page holds a few rows however many keys there are. */
export function Keys({ onDone }: { onDone(): void }) {
  const { rule } = usePipeline();
  const [query, setQuery] = useState({ search: '', skip: 0, sort: 'key' as Order['sort'], band: 0, descending: false });
  const details = useMemo(() => ({ ...query, take: PAGE_SIZE }), [query]);
  const answer = useWindow<KeyPage>('keys', details, { scope: 'allKeys', takesPartial: true });
  const page = answer.data;
  const isPartial = page?.covered.partial;
  return (
    <>
      <div className="row">
        <input
          className="field"
          type="search"
          aria-label="Search keys"
          placeholder="Search keys…"
          maxLength={200}
          value={query.search}
          onChange={(event) => setQuery({ ...query, search: event.target.value, skip: 0 })}
        />
        {page && (
          <span className="muted">
            {formatCountOf(page.total, 'key')}
            {page.quiet > 0 && <span className="caution">, {formatCount(page.quiet)} gone quiet</span>}
          </span>
        )}
        {isPartial && <span className="pill caution">partial</span>}
        {rule.bands.length > 1 && (
          <OwnPercentiles pin={answer.isCurrent && !isPartial ? page?.covered.pin : undefined} onDone={onDone} />
        )}
      </div>
      {page && <KeyTable page={page} order={query} onOrder={(order) => setQuery({ ...query, ...order, skip: 0 })} />}
      {page?.matching === 0 && !isPartial && <p className="muted">No key in this range matches.</p>}
      <div className="row compact">
        <span className="small muted">
          <WindowNote answer={answer}>Tick keys to chart only them.</WindowNote>
        </span>
        {page && (
          <Pager
            skip={query.skip}
            take={PAGE_SIZE}
            total={page.matching}
            onSkip={(skip) => setQuery({ ...query, skip })}
          />
        )}
      </div>
    </>
  );
}
