import { useEffect, useRef, useSyncExternalStore } from 'react';
import { pausedSlide } from '../charts/paused-slide.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { whileVisible } from '../connection/use-live.ts';

/** In the drawing's units, of which a row of the strip has `ROW`. */
const ROW = 26;
const TRUNK = 22;
const THINNEST = 1;

interface Ribbon {
  id: string;
  /** Of the readings that came in. */
  share: number;
  colour: string;
  isDrafted: boolean;
}

/** A ribbon from the rule to each row. Outputs may overlap in what they take, so the shares can add up to more than 1. */
export function Ribbons({ ribbons }: { ribbons: Ribbon[] }) {
  const total = Math.max(
    1,
    ribbons.reduce((sum, { share }) => sum + share, 0),
  );
  // Rounded, so that most new counts repaint nothing.
  const widths = ribbons.map(({ share }) => Math.max(THINNEST, Math.round((4 * TRUNK * share) / total) / 4));
  const height = ROW * ribbons.length;
  let stacked = (height - widths.reduce((sum, width) => sum + width, 0)) / 2;
  return (
    <svg
      className="flow-ribbons"
      style={{ '--rows': ribbons.length } as object}
      viewBox={`0 0 100 ${height}`}
      preserveAspectRatio="none"
      aria-hidden="true"
    >
      {ribbons.map(({ id, share, colour, isDrafted }, row) => {
        const width = widths[row]!;
        const [from, to] = [stacked, ROW * (row + 0.5) - width / 2];
        stacked += width;
        return (
          <path
            key={id}
            d={`M0 ${from}C50 ${from} 50 ${to} 100 ${to}v${width}C50 ${to + width} 50 ${from + width} 0 ${from + width}z`}
            style={{ fill: colour }}
            fillOpacity={share ? 0.75 : 0.4}
            data-drafted={isDrafted}
          />
        );
      })}
    </svg>
  );
}

/** The width after which the pattern of dots repeats, as in flow.css. */
const PATTERN_PIXELS = 96;

/** The readings on their way to the rule. The dots' speed follows the logarithm of the rate. */
export function Inflow({ store, perSecond }: { store: LiveStore; perSecond: number }) {
  const dots = useRef<HTMLElement>(null);
  const place = useRef(0);
  const isReduced = useSyncExternalStore(onMotionChange, () => reducedMotion.matches);
  const pixelsPerFrame = isReduced ? 0 : Math.ceil(1.5 * Math.log10(1 + perSecond));
  // Stepped with the charts, since an animation that ran by itself would have the page drawn six times as often.
  useEffect(() => {
    if (pixelsPerFrame === 0) return;
    const slide = pausedSlide(dots.current!, PATTERN_PIXELS);
    slide.currentTime = place.current;
    const stop = whileVisible(store, () => {
      place.current = (place.current + pixelsPerFrame) % PATTERN_PIXELS;
      slide.currentTime = place.current;
    });
    return () => {
      stop();
      slide.cancel();
    };
  }, [store, pixelsPerFrame]);
  return (
    <div className="flow-in">
      <i ref={dots} />
    </div>
  );
}

const reducedMotion = matchMedia('(prefers-reduced-motion: reduce)');

function onMotionChange(listener: () => void) {
  reducedMotion.addEventListener('change', listener);
  return () => reducedMotion.removeEventListener('change', listener);
}
