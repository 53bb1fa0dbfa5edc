import assert from 'node:assert/strict';
import type { EpisodeEvent } from '../../../shared/episode-event.ts';
import { PLANT_READ, PLANT_RULE } from '../../plant/plant.ts';
import type { Scenario } from '../bench.ts';
import { FIRST_TIME, loadedInput } from '../inputs.ts';
import type { Expectation } from '../outputs.ts';
import { flinkRaces, sidestreamRace } from '../race.ts';
import { atLeast } from '../report.ts';
import { alternate } from '../rounds.ts';
import { FEWER, lapRows } from './throughput.ts';

/** From one of the peers' `Plant`'s readings to the next. */
const STEP_MS = 150;
/** A silence that begins this near the end may count by Sidestream's running clock, which Flink's job lacks. */
const UNDECIDED_MS = 10 * 60_000;

/** Holds each contestant to the events of the first. */
function sameEvents(count: number): Expectation['events'] {
  const decidedUntil = FIRST_TIME + count * STEP_MS - UNDECIDED_MS;
  const lineOf = ({ key, watch, start, event, durationMs }: EpisodeEvent) =>
    [key, watch, start, event, event === 'closed' ? durationMs : ''].join(' ');
  let first: string[] | undefined;
  return (events) => {
    const decided = events.filter(({ watch, start }) => watch !== 'silent' || start! < decidedUntil);
    const lines = decided.map(lineOf).sort();
    first ??= lines;
    assert(lines.length > 0, 'No event was written.');
    assert.deepEqual(lines, first, 'The events differ.');
    console.error(`  ${lines.length} events, of ${new Set(decided.map(({ watch }) => watch)).size} watches`);
  };
}

/** The plant's split and eight watches, beside a Flink job that does the same, and the plain split of the same topic. */
export const watches: Scenario = async (bench) => {
  const input = await loadedInput(bench, { format: 'plant', keys: 300, count: FEWER });
  const expected: Expectation = { rule: 'plant', events: sameEvents(input.count) };
  const work = { read: PLANT_READ, rule: PLANT_RULE, writesEvents: true };
  const { ours, peer, plain } = await alternate(
    bench,
    sidestreamRace(bench, input, { work, expected }),
    flinkRaces(bench, input, { program: 'FlinkWatches', expected }),
    sidestreamRace(bench, input),
  );
  return [
    ...lapRows('Eight watches', { ours, peer }, { rate: atLeast(2) }),
    ...lapRows('Eight watches', { ours, peer: { name: 'plain', figures: plain! } }, { rate: atLeast(0.5) }),
  ];
};
