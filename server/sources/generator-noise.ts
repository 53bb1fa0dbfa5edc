/** A repeatable stand-in for a random number, from 0 up to 1, for a whole-numbered `index` in a `stream`. */
export function chance(stream: number, index: number): number {
  let hash = Math.imul(stream ^ 0x51ed270b, 0x9e3779b1) ^ index;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
}

const swing = (stream: number, index: number) => chance(stream, index) * 2 - 1;

/** A smooth curve between -1 and 1, with a random knot at each whole `x`. A B-spline has no flat spot at its knots. */
function wave(stream: number, x: number): number {
  const knot = Math.floor(x);
  const after = x - knot;
  const first = (1 - after) ** 2 / 2;
  const last = after ** 2 / 2;
  return swing(stream, knot) * first + swing(stream, knot + 1) * (1 - first - last) + swing(stream, knot + 2) * last;
}

/** The waves that add up to a drift: slow and wide ones for the trend, quick and small ones for texture. */
const WAVES = [
  { seconds: 170, height: 0.55 },
  { seconds: 19, height: 1 },
  { seconds: 6, height: 0.55 },
  { seconds: 1.7, height: 0.13 },
  { seconds: 0.5, height: 0.06 },
];

/** Wanders about 0, mostly within 1, with a bell-shaped spread. */
export function drift(stream: number, seconds: number): number {
  let sum = 0;
  for (let index = 0; index < WAVES.length; index++) {
    const { seconds: period, height } = WAVES[index]!;
    const own = stream * WAVES.length + index;
    sum += height * wave(own, seconds / period + chance(own, -1));
  }
  return sum;
}

const SPIKE_SLOT_SECONDS = 20;
const SPIKE_ODDS = 0.05;
const SPIKE_WIDTH_SECONDS = 1.3;

/** Nearly always 0; now and then it rises to 1 and falls back within a few seconds. */
export function spike(stream: number, seconds: number): number {
  const slot = Math.floor(seconds / SPIKE_SLOT_SECONDS);
  if (chance(~stream, slot) >= SPIKE_ODDS) return 0;
  const fromPeak = seconds - (slot + 0.5) * SPIKE_SLOT_SECONDS;
  return Math.exp(-((fromPeak / SPIKE_WIDTH_SECONDS) ** 2));
}
