import { type FormEvent, useState } from 'react';
import type { Distribution } from '../../shared/window.ts';
import type { Range } from '../charts/scale.ts';
import { useWindow, useWindows } from '../window/use-window.ts';
import { useZone } from '../zone/use-zone.ts';

const REST_OF_SECOND_MS = 999;

/** Chooses a range by its first and last second. The fields start with the times of the range on show. */
export function DateRange({ onZoom }: { onZoom(range: Range): void }) {
  const zone = useZone();
  const window = useWindows().chosenKeys;
  const covered = useWindow<Distribution>('distribution').data?.covered;
  const [typed, setTyped] = useState<{ from?: string; to?: string }>({});
  if (covered?.timed === false) return <p>These readings carry no time. Drag across a chart to zoom in on a part.</p>;

  const fieldText = (at: number | null | undefined) => (at == null ? '' : zone.dateTime(at).replace(' ', 'T'));
  const { from = fieldText(window.from ?? covered?.from), to = fieldText(window.to ?? covered?.to) } = typed;
  const submit = (event: FormEvent) => {
    event.preventDefault();
    const instantsOf = (text: string) => zone.instantsOf(Date.parse(`${text}Z`));
    onZoom([instantsOf(from)[0], instantsOf(to)[1] + REST_OF_SECOND_MS]);
  };
  const field = { className: 'field', type: 'datetime-local', step: 1, max: '9999-12-31T23:59', required: true };
  return (
    <form className="date-range row" onSubmit={submit}>
      <label>
        From <input {...field} value={from} onChange={({ target }) => setTyped({ ...typed, from: target.value })} />
      </label>
      <label>
        To{' '}
        <input {...field} min={from} value={to} onChange={({ target }) => setTyped({ ...typed, to: target.value })} />
      </label>
      <button type="submit" className="button primary">
        Show
      </button>
      <p className="small muted">In the page's time zone, {zone.name}.</p>
    </form>
  );
}
