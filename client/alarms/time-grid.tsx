import { useCallback, useState } from 'react';
import { clamp, type Range, shareOf } from '../charts/scale.ts';
import { timeTicks } from '../charts/ticks.ts';
import { useZone } from '../zone/use-zone.ts';

const CHARACTERS_A_TICK = 14;

export const percentOf = (range: Range, value: number) => `${100 * clamp(shareOf(range, value), 0, 1)}%`;

/** Lines at round times, with their labels below. `endLabel` takes the place of those near the end. */
export function TimeGrid({ time, isTimed, endLabel = '' }: { time: Range; isTimed: boolean; endLabel?: string }) {
  const zone = useZone();
  const [characters, setCharacters] = useState(0);
  const measure = useCallback((grid: HTMLElement | null) => {
    const characterWidth = () => 0.62 * Number.parseFloat(getComputedStyle(grid!).fontSize);
    const observer = new ResizeObserver(() => setCharacters(Math.floor(grid!.clientWidth / characterWidth())));
    observer.observe(grid!);
    return () => observer.disconnect();
  }, []);
  const { values, label } = timeTicks(
    time,
    isTimed ? 'clock' : 'order',
    Math.max(characters / CHARACTERS_A_TICK, 2),
    zone,
  );
  const fits = (value: number) =>
    (1 - shareOf(time, value)) * characters > label(value).length / 2 + endLabel.length + 1;
  return (
    <div className="time-grid small muted number" aria-hidden="true" ref={measure}>
      {values.filter(fits).map((value) => (
        <span key={value} style={{ left: percentOf(time, value) }}>
          <span>{label(value)}</span>
        </span>
      ))}
      {endLabel && (
        <span className="time-end">
          <span>{endLabel}</span>
        </span>
      )}
    </div>
  );
}
