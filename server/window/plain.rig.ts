// What each query should give, worked out over plain lists with none of the product's code.

const [HOUR, DAY, YEAR] = [3_600_000, 86_400_000, 365 * 86_400_000];
const isBoot = (time) => time >= 0 && time < DAY;

/** Each reading with its origin, and with the time of the one before it if it has none. */
function placed(partitions) {
  const hasTime = ([, time, value]) => !Number.isNaN(time) && !Number.isNaN(value);
  const anyTime = partitions.flat().find(hasTime)?.[1];
  return partitions.map((readings, partition) => {
    let at = readings.find(hasTime)?.[1] ?? anyTime;
    return readings.map((reading, offset) => {
      const [key, time, value] = reading;
      if (hasTime(reading)) at = time;
      return {
        key,
        time: hasTime(reading) ? time : null,
        value,
        at,
        partition,
        offset,
        isRejected: Number.isNaN(value),
      };
    });
  });
}

export function mergedByTime(lists) {
  const left = lists.map((list) => [...list]);
  const merged = [];
  while (left.some(({ length }) => length > 0)) {
    const heads = left.map(([head]) => head?.at ?? Number.POSITIVE_INFINITY);
    merged.push(left[heads.indexOf(Math.min(...heads))].shift());
  }
  return merged;
}

/** The readings whose times are sound, each with how far it moved its key's clock. */
function sound(readings, stamp) {
  const clocks = new Map();
  return readings.flatMap((reading) => {
    const { key, time } = reading;
    if (time === null) return [];
    const clock = clocks.get(key) ?? clocks.set(key, {}).get(key);
    const { newest, doubted, former, runsAhead } = clock;
    const isAhead = time > stamp + HOUR;
    const isNear = time >= newest && time <= newest + HOUR;
    let step = time - newest;
    if (!isNear && (time < newest || (isAhead && !(runsAhead && step < YEAR)) || (isBoot(time) && !isBoot(newest)))) {
      clock.doubted = time;
      if (!(time >= doubted && time - doubted < (newest === undefined ? YEAR : Math.abs(time - newest)))) return [];
      if (time < newest) clock.former = Math.max(newest, former ?? newest);
      if (!(doubted > newest && doubted - newest <= 2 * (time - doubted))) step = time - doubted;
    } else if (!isNear && time >= former) {
      [step, clock.former] = [time - former, undefined];
    } else if (isBoot(newest) && time > YEAR) {
      step = 0;
    }
    if (!isNear) clock.runsAhead = isAhead;
    Object.assign(clock, { newest: time, doubted: undefined });
    return [{ ...reading, step }];
  });
}

function spanOf(readings, stamp) {
  const times = readings.flatMap(({ time }) => time ?? []);
  const due = Math.max(...times.filter((time) => time <= stamp + HOUR));
  const good = sound(readings, stamp);
  const newest = [...new Map(good.map(({ key, time }) => [key, time])).values()].sort((one, other) => one - other);
  const usual = Math.max(due, newest[(newest.length - 1) >> 1] ?? due);
  const end = Math.max(due, ...newest.filter((time) => time <= usual + DAY));
  const latest = Math.max(...times);
  const onTime = Math.max(...times.filter((time) => time <= stamp + 2000));
  const keysWith = (test) =>
    new Set(readings.filter(({ time }) => time !== null && test(time)).map(({ key }) => key)).size;
  const recent = keysWith((time) => time >= onTime - Math.min(latest - onTime, DAY));
  const areFewAhead = keysWith((time) => time > onTime) * 2 < recent;
  const to = areFewAhead ? onTime : Number.isFinite(end) ? end : latest;
  const first = Math.min(to, ...times.filter((time) => to <= YEAR || !isBoot(time)));
  const firstGood = Math.min(...good.map(({ time }) => time).filter((time) => !isBoot(time)));
  return { from: to > YEAR && firstGood <= to && firstGood - first > YEAR ? firstGood : first, to };
}

/** The readings of a window, in its order. `last` is for one partition only. */
export function plainWindow(partitions, { last, spanMs, from, to, only }, stamp) {
  let lists = placed(partitions).map((list) => (last ? list.slice(-last) : list));
  if (spanMs) {
    const newest = spanOf(mergedByTime(lists), stamp).to;
    [from, to] = [newest - spanMs, newest + 86_400_000];
  }
  const isKept = ({ at, key, isRejected }) => !(at < from || at > to) && (!only || (only.includes(key) && !isRejected));
  lists = lists.map((list) => list.filter(isKept));
  const readings = mergedByTime(lists);
  return { readings, accepted: readings.filter(({ isRejected }) => !isRejected), span: spanOf(readings, stamp) };
}

/** 1 for high, and 0 for low. */
export function plainBand({ threshold, equal, keys }, { key, value }, deadband = 0) {
  const own = (keys[key] ?? threshold) - deadband;
  return +(equal === 'high' ? value >= own : value > own);
}

/** The keys with a step of over two minutes, which the other keys' readings may show to be no gap. */
export const plainLeapingKeys = (readings, stamp) =>
  new Set(sound(readings, stamp).flatMap(({ key, step }) => (step > 120_000 ? key : [])));

/** Of a watch on the high band. It takes every leap for a gap. */
export function plainEpisodes(readings, rule, stamp) {
  const open = new Map();
  const all = [];
  for (const reading of sound(readings, stamp)) {
    const { key, time, value, step, partition, offset } = reading;
    const episode = open.get(key);
    if (episode) {
      episode.durationMs += step;
      episode.extreme = Math.max(episode.extreme, value);
      episode.isClosed = !plainBand(rule, reading, rule.watch.deadband);
      if (episode.isClosed) open.delete(key);
    } else if (plainBand(rule, reading)) {
      all.push({
        id: `plant:${partition}:${offset}`,
        key,
        start: time,
        durationMs: 0,
        extreme: value,
        isClosed: false,
      });
      open.set(key, all.at(-1));
    }
  }
  return all.filter(({ durationMs }) => durationMs >= Number.parseInt(rule.watch.hold, 10) * 1000);
}

export const plainPercentile = (values, tenths) =>
  values.toSorted((one, other) => one - other)[Math.max(0, Math.ceil((tenths * values.length) / 1000) - 1)];
