import './zone.css';
import { type FormEvent, useEffect, useMemo, useRef, useState } from 'react';
import { formatCount } from '../../shared/format.ts';
import { usePipeline } from '../pipeline/context.ts';
import { BROWSER_ZONE, defaultZoneOf, useZone, ZONES, zoneNamed } from './use-zone.ts';

/** Each costs an `Intl` formatter for its offset. */
const LISTED_COUNT = 10;

/** Browsers list these zones only under their cities' former names, though they take both. */
const RENAMED = [
  'America/Argentina/Buenos_Aires',
  'America/Nuuk',
  'Asia/Ho_Chi_Minh',
  'Asia/Kathmandu',
  'Asia/Kolkata',
  'Asia/Yangon',
  'Europe/Kyiv',
];

/** The zones that match a search, with the suggested ones first. */
function zonesMatching(search: string, suggested: string[]): string[] {
  const typed = search.trim().replaceAll(' ', '_');
  const listed = [...new Set([...suggested, ...ZONES, ...RENAMED])];
  const matching = listed.filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
  // Aliases such as US/Pacific are in no list.
  return matching.length > 0 ? matching : [typed];
}

export function ZonePicker({ onChoose }: { onChoose(name: string): void }) {
  const current = useZone().name;
  const usual = defaultZoneOf(usePipeline().info);
  const [search, setSearch] = useState('');
  const field = useRef<HTMLInputElement>(null);
  // A frame later, since the dialog moves the focus as it opens.
  useEffect(() => void requestAnimationFrame(() => field.current?.focus()), []);
  const names = useMemo(() => zonesMatching(search, [current, usual, BROWSER_ZONE]), [search, current, usual]);
  const zones = useMemo(() => names.slice(0, LISTED_COUNT).flatMap((name) => zoneNamed(name) ?? []), [names]);
  const chooseFirst = (event: FormEvent) => {
    event.preventDefault();
    if (zones[0]) onChoose(zones[0].name);
  };
  return (
    <form className="stack" onSubmit={chooseFirst}>
      <input
        ref={field}
        className="field"
        type="search"
        aria-label="Search zones"
        placeholder="Search for a city or a region…"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
      <div className="zone-list">
        {zones.map((zone) => (
          <button
            key={zone.name}
            type="button"
            aria-pressed={zone.name === current}
            onClick={() => onChoose(zone.name)}
          >
            <span className="clipped">{zone.name.replaceAll('_', ' ')}</span>{' '}
            {zone.name === usual && <span className="pill muted">default</span>}{' '}
            {zone.name === BROWSER_ZONE && <span className="pill muted">this browser</span>}{' '}
            <span className="number muted pushed">{zone.offsetText(Date.now())}</span>
          </button>
        ))}
      </div>
      <p className="small muted" role="status">
        {zones.length === 0
          ? 'No zone matches. Try the nearest large city.'
          : `Every time in the page is shown in the chosen zone. The offsets are today's.`}
        {names.length > LISTED_COUNT && ` Search to see the other ${formatCount(names.length - LISTED_COUNT)}.`}
      </p>
    </form>
  );
}
