import { type KeyboardEvent, useId, useMemo, useState } from 'react';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import type { KeyPage } from '../../shared/window.ts';
import { useView } from '../address/use-view.ts';
import { KeyName } from '../pipeline/labels.tsx';
import { useWindow } from '../window/use-window.ts';

const SUGGESTION_COUNT = 8;

/** Searches the window's keys on the server, where there may be 100,000 of them. */
export function KeyFinder() {
  const { view, toggleKey } = useView();
  /** Null while the list is closed. */
  const [search, setSearch] = useState<string | null>(null);
  const [active, setActive] = useState(0);
  const listId = useId();
  const query = useMemo(() => (search === null ? null : { search, take: SUGGESTION_COUNT }), [search]);
  const { data, details, error } = useWindow<KeyPage>('keys', query, { scope: 'allKeys' });
  const rows = (query && data?.rows) || [];

  const pick = (key: string | undefined) => {
    if (key !== undefined) toggleKey(key);
    setSearch(null);
  };
  const press = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      setActive(rows.length && (active + step + rows.length) % rows.length);
      setSearch(search ?? '');
    }
    // The rows on show may still answer an earlier search.
    if (event.key === 'Enter') pick(details === query ? rows[active]?.key : search || undefined);
    if (event.key === 'Escape') setSearch(null);
  };

  return (
    <div className="key-finder">
      <input
        className="field"
        role="combobox"
        aria-label="Find a key"
        aria-expanded={rows.length > 0}
        aria-controls={listId}
        aria-activedescendant={rows[active] && `${listId}-${active}`}
        placeholder="Find a key…"
        maxLength={200}
        value={search ?? ''}
        onChange={(event) => {
          setSearch(event.target.value);
          setActive(0);
        }}
        onClick={() => setSearch(search ?? '')}
        onBlur={() => setSearch(null)}
        onKeyDown={press}
      />
      <div className="key-suggestions overlay" hidden={!query}>
        <div id={listId} role="listbox" aria-label="Matching keys" hidden={rows.length === 0}>
          {rows.map(({ key, count }, index) => (
            <div
              key={key}
              id={`${listId}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              onMouseDown={() => pick(key)}
            >
              <span className="clipped">
                <KeyName name={key} />
                {view.keys.includes(key) && ' ✓'}
              </span>
              <span className="number muted">{formatCount(count)}</span>
            </div>
          ))}
        </div>
        <p className="small muted">
          {error ??
            (data
              ? `${formatCount(data.matching)} of ${formatCountOf(data.total, 'key')}`
              : 'No keys have been read yet.')}
        </p>
      </div>
    </div>
  );
}
