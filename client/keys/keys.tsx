import './keys.css';
import { useMemo, useState } from 'react';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import type { KeyPage } from '../../shared/window.ts';
import { Button } from '../controls/buttons.tsx';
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
  const answer = useWindow<KeyPage>('keys', details, 'allKeys');
  const page = answer.data;
  const { skip } = query;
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
        {rule.bands.length > 1 && <OwnPercentiles pin={page?.covered.pin} onDone={onDone} />}
      </div>
      {page && <KeyTable page={page} order={query} onOrder={(order) => setQuery({ ...query, ...order, skip: 0 })} />}
      {page?.matching === 0 && <p className="muted">No key in this range matches.</p>}
      <div className="row compact">
        <span className="small muted">
          <WindowNote answer={answer}>Tick keys to chart only them.</WindowNote>
        </span>
        {page && page.matching > PAGE_SIZE && (
          <span className="row pushed">
            <span className="number muted">
              {formatCount(skip + 1)}–{formatCount(Math.min(skip + PAGE_SIZE, page.matching))} of{' '}
              {formatCount(page.matching)}
            </span>
            <Button disabled={skip === 0} onClick={() => setQuery({ ...query, skip: skip - PAGE_SIZE })}>
              Previous
            </Button>
            <Button
              disabled={skip + PAGE_SIZE >= page.matching}
              onClick={() => setQuery({ ...query, skip: skip + PAGE_SIZE })}
            >
              Next
            </Button>
          </span>
        )}
      </div>
    </>
  );
}
