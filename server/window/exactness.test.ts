import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainBand, plainEpisodes, plainLeapingKeys, plainPercentile, plainWindow } from './plain.rig.ts';
import { revised, topicRig } from './windows.rig.ts';

const EPOCH = Date.UTC(2024, 0);
const STAMP = EPOCH + 1000_000;
const KEYS = ['a', 'b', 'c', 'ü'];

const mostly = (usual, ...rare) => fc.oneof({ arbitrary: usual, weight: 12 }, ...rare);
const key = fc.constantFrom(...KEYS);
/** Near its place in the order, or else anywhere: days back, half an hour fast, in 1970, in 2099, or unreadable. */
const timeAt = mostly(
  fc.nat(2500).map((jitter) => (row) => EPOCH + row * 1000 + jitter),
  fc.nat(200).map((second) => () => EPOCH + second * 1000),
  fc
    .constantFrom(EPOCH - 5 * 86_400_000, STAMP + 1_800_000, 0, Date.UTC(2000, 0), Date.UTC(2099, 0), Number.NaN)
    .map((base) => (row) => base + row),
);
const value = mostly(
  fc.nat(20),
  fc.integer({ min: -5000, max: 25_000 }).map((each) => each / 1000),
  fc.constant(Number.NaN),
);
const partition = fc
  .tuple(fc.array(fc.tuple(key, timeAt, value), { maxLength: 80, size: 'max' }), fc.boolean())
  .map(([rows, isReversed]) => rows.map(([key, at, value], row) => [key, at(isReversed ? 80 - row : row), value]));
const rule = fc.record({
  threshold: fc.nat(20),
  equal: fc.constantFrom('low', 'high'),
  keys: fc.oneof(fc.constant({}), fc.dictionary(key, fc.nat(20))),
  watch: fc.record({ band: fc.constant('high'), deadband: fc.nat(3), hold: fc.constantFrom('0s', '4s') }),
});
const range = fc.oneof(
  fc.constant({ all: true }),
  fc.record({ last: fc.integer({ min: 1, max: 90 }) }),
  fc.record({ spanMs: fc.integer({ min: 1, max: 90_000 }) }),
  fc.tuple(fc.nat(60_000), fc.nat(60_000)).map(([from, span]) => ({ from: EPOCH + from, to: EPOCH + from + span })),
);
const cache = fc.record({
  batchSize: fc.integer({ min: 1, max: 30 }),
  maxBytes: fc.constantFrom(0, 20_000, 1e9),
  sizes: fc.record({
    chunkRows: fc.constantFrom(1, 7, 25, 1000),
    sharedRows: fc.constantFrom(1, 1e6),
    blockRows: fc.constantFrom(1, 3),
    memoryBytes: fc.constantFrom(1, 10_000, 1e8),
    mergedValues: fc.constantFrom(1, 1000),
    sortedValues: fc.constantFrom(5, 40, 1000),
  }),
});
const cases = fc.record({
  partitions: fc.array(partition, { minLength: 1, maxLength: 3 }),
  isKeyed: fc.boolean(),
  isTidy: fc.boolean(),
  rules: fc.tuple(rule, rule, rule),
  cutover: fc.nat(80),
  range,
  only: fc.option(fc.uniqueArray(key, { minLength: 1 }), { nil: undefined }),
  cache,
  warmedBy: fc.integer({ min: 1, max: 100 }),
});

const idsOf = (readings) => readings.map(({ partition, offset }) => `${partition}:${offset}`);
const byId = (one, other) => one.id.localeCompare(other.id);

test('every query equals a plain calculation, for any chunk size, order of times and cache limit', {
  timeout: 120_000,
}, async () => {
  const property = fc.asyncProperty(
    cases,
    async ({ isKeyed, rules, cutover, range, only, cache, warmedBy, ...rest }) => {
      const partitions = rest.partitions
        .slice(0, range.last ? 1 : undefined)
        .map((rows, at, { length }) => rows.filter(([key]) => !isKeyed || KEYS.indexOf(key) % length === at))
        .map((rows) => rows.map(([key, time, value], row) => [key, rest.isTidy ? EPOCH + row * 1000 : time, value]));
      const spec = { ...range, only };
      const { readings, accepted, span } = plainWindow(partitions, spec, STAMP);
      fc.pre(readings.some(({ time }) => time !== null));

      const [former, current, draft] = rules;
      const rig = topicRig(partitions, undefined, { ...cache, stamp: STAMP });
      const at = (offset) => partitions.map((_, partition) => ({ partition, offset }));
      Object.assign(rig.history, revised([former, at(0)], [current, at(cutover)]));
      rig.history.cursors = partitions.map((_, partition) => ({ partition, position: 1000 }));
      await rig.ask('totals', { last: warmedBy });
      const restarted = rig.restart();
      const ask = (kind, details) => restarted(kind, { ...spec, ...details });

      const sent = (reading) => plainBand(reading.offset < cutover ? former : current, reading);
      const inBand = (bandOf, band, among = accepted) => among.filter((reading) => bandOf(reading) === band);
      const bandsBy = (bandOf) => ({ low: inBand(bandOf, 0).length, high: inBand(bandOf, 1).length });
      const rejected = readings.filter(({ isRejected }) => isRejected);
      // What a leap means is tested with the clocks. Here it must only not depend on the chunks.
      const leaping = plainLeapingKeys(readings, STAMP);
      const inOneChunk = topicRig(partitions, current, { batchSize: 100, stamp: STAMP });
      const withClosed = (row) => ({ ...row, isClosed: !row.open && !row.goesOn });
      const episodesUnder = async (rule) => [
        ...plainEpisodes(readings, rule, STAMP).filter(({ key }) => !leaping.has(key)),
        ...(await inOneChunk.ask('episodes', { ...spec, ...rule })).rows
          .filter(({ key }) => leaping.has(key))
          .map(withClosed)
          .map(({ id, key, start, durationMs, extreme, isClosed }) => ({
            id,
            key,
            start,
            durationMs,
            extreme,
            isClosed,
          })),
      ];
      const summaryUnder = async (rule) => {
        const durations = (await episodesUnder(rule)).map(({ durationMs }) => durationMs);
        return { count: durations.length, longestMs: Math.max(0, ...durations) };
      };

      expect(await ask('preview', draft)).toMatchObject({
        in: readings.length,
        rejected: rejected.length,
        bands: bandsBy((reading) => plainBand(draft, reading)),
        changed: accepted.filter((reading) => plainBand(draft, reading) !== plainBand(current, reading)).length,
        episodes: await summaryUnder(draft),
        current: { bands: bandsBy((reading) => plainBand(current, reading)), episodes: await summaryUnder(current) },
        covered: { readings: readings.length, ...span, cutShort: null },
      });
      expect((await ask('totals')).bands).toEqual(bandsBy(sent));

      const episodes = await episodesUnder(draft);
      const listed = (await ask('episodes', draft)).rows.map(withClosed);
      expect(listed.sort(byId)).toMatchObject(episodes.sort(byId));
      const savedEpisodes = parse(await ask('episodes.csv', draft), { columns: true });
      expect(savedEpisodes.sort(byId).map(({ id }) => id)).toEqual(episodes.map(({ id }) => id));

      const valuesOf = (among) => among.map(({ value }) => value);
      const values = valuesOf(accepted);
      const { percentiles, histogram } = await ask('distribution');
      expect(percentiles).toEqual(Array.from({ length: 1001 }, (_, tenths) => plainPercentile(values, tenths)));
      const { from, to, counts } = histogram;
      const edges = [...counts.keys(), counts.length].map(
        (bin) => +(from + (bin * (to - from)) / counts.length).toFixed(10),
      );
      const below = edges.map((edge) => values.filter((value) => value < edge).length);
      if (to - from > 1e-6)
        expect(histogram).toMatchObject({
          below: below[0],
          counts: counts.map((_, bin) => below[bin + 1] - below[bin]),
          above: values.length - below.at(-1),
        });

      const within = ({ at }) => Math.min(span.to, Math.max(span.from, at));
      const listedAt = (reading) => (reading.at > span.to ? span.from : within(reading));
      const seenAt = (reading) => (reading.at > span.to + 86_400_000 ? span.from : within(reading));
      const byKey = KEYS.map((key) => [key, accepted.filter((reading) => reading.key === key)]).filter(
        ([, own]) => own.length > 0,
      );
      expect((await ask('key-thresholds', { percentile: 75 })).keys).toEqual(
        Object.fromEntries(byKey.map(([key, own]) => [key, plainPercentile(valuesOf(own), 750)])),
      );
      expect((await ask('keys')).rows).toMatchObject(
        byKey.map(([key, own]) => {
          const lastSeen = Math.max(...own.map(seenAt));
          return {
            key,
            count: own.length,
            min: Math.min(...valuesOf(own)),
            max: Math.max(...valuesOf(own)),
            mean: expect.closeTo(valuesOf(own).reduce((sum, value) => sum + value) / own.length, 9),
            last: own.findLast((reading) => seenAt(reading) === lastSeen).value,
            lastSeen,
            bands: [0, 1].map((band) => inBand(sent, band, own).length),
          };
        }),
      );

      const chart = await ask('chart', { columns: 10 });
      expect(chart.totals.bands).toEqual(bandsBy(sent));
      const newestFirst = (one, other) =>
        listedAt(other) - listedAt(one) || other.partition - one.partition || other.offset - one.offset;
      expect(chart.newest.map(idsOf)).toEqual(
        [0, 1].map((band) => idsOf(inBand(sent, band).sort(newestFirst).slice(0, 12))),
      );
      const extremesOf = (points) => {
        const columnOf = ([time]) => Math.min(9, Math.floor((time - span.from) / ((span.to - span.from) / 10 || 1)));
        const inColumn = (column) => points.filter((point) => columnOf(point) === column).map(([, value]) => value);
        return Array.from({ length: 10 }, (_, column) => [
          Math.min(...inColumn(column)),
          Math.max(...inColumn(column)),
        ]);
      };
      for (const [[key, own], band] of byKey.flatMap((each) => [
        [each, 0],
        [each, 1],
      ])) {
        const drawn = chart.series.find((each) => each.key === key && each.band === band)?.runs.flat() ?? [];
        const points = drawn.flatMap((time, at) => (at % 2 === 0 ? [[time, drawn[at + 1]]] : []));
        expect(extremesOf(points)).toEqual(
          extremesOf(inBand(sent, band, own).map((reading) => [within(reading), reading.value])),
        );
      }

      const gridEdges = [0, 2.5, 7, 12, 20];
      const grid = await ask('density', { edges: gridEdges, columns: 8 });
      const isPast = (value, edge) => value > edge || (value === edge && current.equal === 'high');
      const rowOf = ({ value }) => gridEdges.slice(1, -1).filter((edge) => isPast(value, edge)).length;
      const cellOf = (reading) => [
        sent(reading),
        Math.floor((within(reading) - grid.start) / grid.columnMs),
        rowOf(reading),
      ];
      const cells = grid.counts.flatMap((columns, band) =>
        columns.flatMap((rows, column) => rows.flatMap((count, row) => Array(count).fill([band, column, row].join()))),
      );
      expect(cells.sort()).toEqual(accepted.map((reading) => cellOf(reading).join()).sort());
      expect(grid.counts[0].length).toBeLessThanOrEqual(8);

      const box = {
        from: within({ at: EPOCH + cutover * 500 }),
        to: within({ at: EPOCH + cutover * 800 }),
        min: 3,
        max: 15,
      };
      const isInBox = (reading) =>
        within(reading) >= box.from &&
        within(reading) <= box.to &&
        reading.value >= box.min &&
        reading.value <= box.max;
      const band = [undefined, 0, 1][warmedBy % 3];
      const there = byKey
        .map(([key, own]) => [key, (band === undefined ? own : inBand(sent, band, own)).filter(isInBox)])
        .flatMap(([key, own]) => (own.length > 0 ? { key, value: Math.max(...valuesOf(own)) } : []))
        .sort((one, other) => other.value - one.value);
      expect(await ask('keys-at', { box, band, take: 2 })).toMatchObject({
        rows: there.slice(0, 2),
        total: there.length,
      });

      const saved = parse(await ask('readings.csv', { band: 'high' }), { columns: true });
      const high = inBand(sent, 1);
      expect(idsOf(saved)).toEqual(idsOf(high));
      expect(saved.map(({ record }) => +record.split(',')[2])).toEqual(valuesOf(high));
      expect(idsOf((await ask('rejected', { take: 500 })).rows).sort()).toEqual(idsOf(rejected).sort());
    },
  );
  await fc.assert(property, { seed: 17, numRuns: 150 });
});
