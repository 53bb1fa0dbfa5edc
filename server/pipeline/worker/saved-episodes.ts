// Open episodes as they stand in `Progress`.
import type { Progress } from '../../core/checkpoint.ts';
import type { Summary } from '../../core/summary.ts';
import { LiveEpisodes } from './live-episodes.ts';

export const toSaved = (snapshot: Uint8Array): string =>
  Buffer.from(snapshot.buffer, snapshot.byteOffset, snapshot.length).toString('base64');

export function restoreEpisodes(episodes: LiveEpisodes, saved: Progress, partitions: number[]): void {
  for (const partition of partitions)
    episodes.restore(partition, Buffer.from(saved.episodes[partition] ?? '', 'base64'));
}

/** What the summaries of these commits said. An idle partition sends no other for as long as it is idle. */
export function openEpisodesIn(saved: Progress, pipeline: string): Summary['episodes'] {
  const partitions = Object.keys(saved.episodes).map(Number);
  const episodes = new LiveEpisodes(pipeline, false);
  restoreEpisodes(episodes, saved, partitions);
  return Object.fromEntries(partitions.map((partition) => [partition, episodes.open(partition)]));
}
