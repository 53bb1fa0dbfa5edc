// What is wrong although the pipeline runs. Most is read from the checkpoints, so every instance says the same.

import { formatCountOf } from '../../shared/format.ts';
import type { Problem } from '../../shared/status.ts';
import { sum } from '../base/arithmetic.ts';
import type { Checkpoint } from '../model/checkpoint.ts';
import { NAMED_KEYS } from '../model/partition-clocks.ts';
import type { RejectionRun } from '../model/rejections.ts';

function openTransaction(checkpoints: Checkpoint[]): Problem {
  const count = formatCountOf(sum(checkpoints.map(({ held = 0 }) => held)), 'record');
  const [{ partition, end }] = checkpoints as [Checkpoint];
  const others = checkpoints.length > 1 ? ` and in ${formatCountOf(checkpoints.length - 1, 'other partition')}` : '';
  const message =
    `Waiting for an open transaction in the source, at offset ${end} of partition ${partition}${others}. ` +
    `It holds back about ${count} until its producer commits or aborts, or it times out.`;
  return { code: 'open_transaction', message };
}

function rejecting({ reason, detail }: RejectionRun): Problem {
  const advice =
    reason === 'process_failed'
      ? 'The process function throws on them. Check its code.'
      : 'Check whether the source has changed its format.';
  const message = `Many records are being rejected as ${reason}${detail ? ` (${detail})` : ''}. ${advice}`;
  return { code: 'rejecting', message };
}

function badClocks(checkpoints: Checkpoint[]): Problem[] {
  const found = checkpoints.flatMap(({ badClocks }) => (badClocks?.count ? badClocks : []));
  const count = sum(found.map(({ count }) => count));
  const names = found.flatMap(({ keys }) => keys.map((key) => JSON.stringify(key))).slice(0, NAMED_KEYS);
  const message =
    `The time of ${formatCountOf(count, 'key')} (${count > names.length ? 'such as ' : ''}${names.join(', ')}) is missing, ` +
    "stands still or is an uptime. Until that is mended, watches go by the other keys' times or by the records' stamps.";
  return count > 0 ? [{ code: 'bad_clocks', message }] : [];
}

const QUOTAS: Record<string, string> = {
  Produce: 'writing, by its quota producer_byte_rate or request_percentage',
  Fetch: 'reading, by its quota consumer_byte_rate or request_percentage',
};

/** Names the quotas behind the kinds of request that brokers have throttled. */
export function throttled(apis: string[]): Problem {
  const slowed = [...new Set(apis.map((api) => QUOTAS[api] ?? 'requests, by its quota request_percentage'))].sort();
  const message = `Kafka is slowing down ${slowed.join(', and ')}. Nothing is lost. To go faster, raise the quota of this user, or of the client id sidestream.`;
  return { code: 'throttled', message };
}

/** An incident is saved as instants, so it stays where it is when another zone moves the readings. */
export function incidentsInOtherZones(savedIn: Iterable<string | undefined>, zone: string | undefined): Problem[] {
  const others = zone ? [...savedIn].filter((each) => each && each !== zone) : [];
  if (others.length === 0) return [];
  const zones = [...new Set(others)].join(' or ');
  const message =
    `The readings are now in the zone ${zone}, but were in ${zones} when ${formatCountOf(others.length, 'incident')} ` +
    `${others.length === 1 ? 'was' : 'were'} saved. Readings without an offset have moved and incidents have not, so ` +
    `scores may be wrong. Remove the incidents and load them again, or go back to ${zones}.`;
  return [{ code: 'settings_mismatch', message }];
}

/** A status has at most one warning with each code. */
export function joinedByCode(warnings: Problem[]): Problem[] {
  const messages = new Map<string, string[]>();
  for (const { code, message } of warnings) messages.set(code, [...(messages.get(code) ?? []), message]);
  return Array.from(messages, ([code, all]) => ({ code, message: all.join(' ') }));
}

export function warningsOf(checkpoints: Checkpoint[]): Problem[] {
  const held = checkpoints.filter(({ held }) => held);
  const run = checkpoints.map(({ rejections }) => rejections?.run).find((each) => each?.isOver === false);
  return [
    ...(held.length > 0 ? [openTransaction(held)] : []),
    ...(run ? [rejecting(run)] : []),
    ...badClocks(checkpoints),
  ];
}

/** Those that began between two checkpoints of a partition, even if they are over already. */
export function warningsSince(before: Checkpoint | undefined, after: Checkpoint): Problem[] {
  const run = after.rejections?.run;
  return [
    ...(after.held && !before?.held ? [openTransaction([after])] : []),
    ...(run && run.position !== before?.rejections?.run?.position ? [rejecting(run)] : []),
    ...((after.badClocks?.count ?? 0) > (before?.badClocks?.count ?? 0) ? badClocks([after]) : []),
  ];
}
