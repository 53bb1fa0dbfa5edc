import { type FormEvent, useState } from 'react';
import type { Distribution } from '../../shared/window.ts';
import type { Range } from '../charts/scale.ts';
import { useWindow, useWindows } from '../window/use-window.ts';
import { firstInstantOf, lastInstantOf, TIME_FIELD, timeFieldText } from '../zone/time-field.ts';
import { useZone } from '../zone/use-zone.ts';

/** Chooses a range by its first and last second. The fields start with the times of the range on show. */
export function DateRange({ onZoom }: { onZoom(range: Range): void }) {
  const zone = useZone();
  const window = useWindows().chosenKeys;
  const covered = useWindow<Distribution>('distribution').data?.covered;
  const [typed, setTyped] = useState<{ from?: string; to?: string }>({});
  if (covered?.timed === false) return <p>These readings carry no time. Drag across a chart to zoom in on a part.</p>;

  const fieldText = (at: number | null | undefined) => (at == null ? '' : timeFieldText(zone, at));
  const { from = fieldText(window.from ?? covered?.from), to = fieldText(window.to ?? covered?.to) } = typed;
  const submit = (event: FormEvent) => {
    event.preventDefault();
    onZoom([firstInstantOf(zone, from), lastInstantOf(zone, to)]);
  };
  return (
    <form className="date-range row" onSubmit={submit}>
      <label>
        From{' '}
        <input {...TIME_FIELD} value={from} onChange={({ target }) => setTyped({ ...typed, from: target.value })} />
      </label>
      <label>
        To{' '}
        <input
          {...TIME_FIELD}
          min={from}
          value={to}
          onChange={({ target }) => setTyped({ ...typed, to: target.value })}
        />
      </label>
      <button type="submit" className="button primary">
        Show
      </button>
      <p className="small muted">In the page's time zone, {zone.name}.</p>
    </form>
  );
}
