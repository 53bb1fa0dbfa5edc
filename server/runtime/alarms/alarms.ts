import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Acknowledgement, Alarm, AlarmList, Mute, MuteList, MuteRequest } from '../../../shared/alarms.ts';
import { formatCountOf } from '../../../shared/format.ts';
import type { AlarmCounts, Episode, OpenEpisodes } from '../../../shared/status.ts';
import { openCountOf, severityOf, watchesOf } from '../../../shared/watch.ts';
import { sum } from '../../base/arithmetic.ts';
import { SidestreamError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { Top } from '../../base/top.ts';
import { acknowledged, type Retirement } from '../../state/annotations.ts';
import type { RuleLog } from '../../state/rule-log.ts';
import { AlarmLists, type AlarmSource, alarmsUnknown } from './lists.ts';
import { checkMute, type MuteSubject, Mutes } from './mutes.ts';

const TICK_MS = 250;
/** By then this instance has seen any alarm that was acknowledged through another. */
const SETTLE_MS = 60_000;
const FORGOTTEN_LOG_INTERVAL_MS = 600_000;

/** A pipeline that has been prepared, with one pool of workers. */
export interface AlarmContext {
  ruleLog: RuleLog;
  run: string;
  source: AlarmSource;
  hasGroups: boolean;
  /** Whether every partition has committed. */
  isCounted(): boolean;
  isCatchingUp(): boolean;
  /** Whether any watch still lacks its past. */
  isLookingBack(): boolean;
  /** Takes in what other instances have committed. */
  catchUp(): Promise<void>;
  /** Asks this instance's worker, if it has the partition, to close the keys of these alarms. The request may be lost. */
  closeRetired(partition: number, ids: string[]): void;
}

type Signature = Omit<Acknowledgement, 'at'>;

/** Of some alarms: how many are acknowledged or muted, and how many of the others are critical. */
interface Tally {
  handled: number;
  handledCritical: number;
  critical: number;
  hasAcknowledged: boolean;
  /** The ids of silent alarms that are still open although their key was retired. */
  retired: string[];
}

const isCritical = ({ severity }: Episode) => severity === 'critical';

const newestCriticalFirst = (one: Episode, other: Episode) =>
  Number(isCritical(other)) - Number(isCritical(one)) || other.start - one.start || (one.id < other.id ? -1 : 1);

const matching = (episodes: Episode[], text: string) =>
  text
    ? episodes.filter(({ key, group, watch }) => [key, group, watch].some((name) => name?.toLowerCase().includes(text)))
    : episodes;

function worstOf(episodes: Episode[], count: number): Episode[] {
  const top = new Top(count, newestCriticalFirst);
  if (count > 0) for (const episode of episodes) top.add(episode);
  return top.best();
}

/**
 * A pipeline's open alarms over all instances, with their acknowledgements and mutes. It emits `mutes` when one is made,
 * is ended or runs out.
 */
export class Alarms extends EventEmitter<{ mutes: [] }> {
  private context: (AlarmContext & { lists: AlarmLists }) | undefined;
  private inForce = new Mutes([], 0);
  private tallies = new WeakMap<Episode[], Tally>();
  /** Partitions whose acknowledged alarms have all closed, and which therefore need no list to be counted. */
  private readonly unacknowledged = new Set<number>();
  private changedAt = 0;
  private forgotten = { logged: 0, quietUntil: 0 };
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly log: Pick<Log, 'info' | 'warn'>,
    /** Throws the reason why the pipeline is not running, if it is not. */
    private readonly requireRunning: () => void,
  ) {
    super();
  }

  /** Called for each pool of workers. */
  follow(context: AlarmContext): void {
    if (!this.context) context.ruleLog.on('annotated', () => this.update());
    this.context = { ...context, lists: new AlarmLists(context.source) };
    this.forgotten.logged = this.forgottenKeys();
    this.timer ??= setInterval(() => this.tick(), TICK_MS).unref();
    this.update();
  }

  close(): void {
    clearInterval(this.timer);
  }

  /** Null without a watch, and until they are known. While it is in doubt, an alarm counts as needing attention. */
  counts(): AlarmCounts | null {
    const { context } = this;
    if (!context?.ruleLog.current?.watch) return null;
    const summaries = [...context.source.summaries];
    const open = sum(summaries.map(([, { count }]) => count));
    if (open === 0 && !context.isCounted()) return null;
    const mutes = this.mutes().length;
    const parts = summaries.map(([partition, summary]) => this.countsIn(partition, summary));
    const needAttention = sum(parts.map((part) => part.needAttention));
    const critical = sum(parts.map((part) => part.critical));
    const { annotations, entries } = context.ruleLog;
    const digest = summaries.reduce((all, [partition, { digest }]) => (all + digest * (2 * partition + 1)) >>> 0, 0);
    const version = [digest, open, needAttention, critical, annotations.version, mutes, entries.length].join('.');
    return { open, needAttention, critical, version, ...(context.isLookingBack() && { lookingBack: true }) };
  }

  /** All that are open now, in no order. Fails with a transient error while they are not known. */
  async open(): Promise<Alarm[]> {
    return (await this.episodes()).map((episode) => this.alarmOf(episode));
  }

  /** With `search`, only those whose key, group or watch contains it are listed and counted. */
  async list(take = Number.POSITIVE_INFINITY, search = ''): Promise<AlarmList> {
    // Taken first, so that a change during the read makes the page ask again.
    const { version = '', lookingBack } = this.counts() ?? {};
    const episodes = matching(await this.episodes(), search.trim().toLowerCase());
    const [urgent, handled]: [Episode[], Episode[]] = [[], []];
    for (const episode of episodes)
      (this.acknowledgementOf(episode) || this.isMuted(episode) ? handled : urgent).push(episode);
    const listed = [...worstOf(urgent, take), ...worstOf(handled, Math.max(0, take - urgent.length))];
    const counts = { open: episodes.length, needAttention: urgent.length, critical: urgent.filter(isCritical).length };
    return { ...counts, version, lookingBack, alarms: listed.map((episode) => this.alarmOf(episode)) };
  }

  isMuted(episode: MuteSubject): boolean {
    this.mutes();
    return this.inForce.cover(episode);
  }

  /** Those that have not ended. */
  mutes(): Mute[] {
    if (Date.now() >= this.inForce.until) this.update();
    return this.inForce.list;
  }

  /** As `mutes`, but it fails while they are not known. */
  muteList(): MuteList {
    if (!this.context) this.requireRunning();
    return { mutes: this.mutes() };
  }

  async acknowledge(id: string, signature: Signature): Promise<Alarm> {
    const { ruleLog, run, lists, isLookingBack } = this.running();
    const wasLookingBack = isLookingBack();
    const episode = await this.find(id);
    // A list that is not current may be from before the end of looking back.
    const mayBeOlder = wasLookingBack || !lists.isCurrent(episode.partition) || undefined;
    const alarm = { ...acknowledged(episode, run), mayBeOlder };
    await ruleLog.annotate([{ kind: 'acknowledge', alarm, acknowledgement: { at: Date.now(), ...signature } }]);
    return this.alarmOf(episode);
  }

  async unacknowledge(id: string): Promise<Alarm> {
    const { ruleLog, run } = this.running();
    const episode = await this.find(id);
    await ruleLog.annotate([{ kind: 'unacknowledge', alarm: acknowledged(episode, run) }]);
    return this.alarmOf(episode);
  }

  /** Closes all alarms of a silent key, which is watched again from its next reading. */
  async retire(id: string, { author, note }: Signature): Promise<Alarm> {
    const { ruleLog } = this.running();
    const episode = await this.find(id);
    const { kind, key, start, durationMs } = episode;
    if (kind !== 'silent') {
      const message = 'A key is retired by its silent alarm, and this is another. Add a silent watch if there is none.';
      throw new SidestreamError('conflict', 'not_silent', message);
    }
    await ruleLog.annotate([{ kind: 'retire', key, start, durationMs, signature: { at: Date.now(), author, note } }]);
    this.log.info(`The key ${JSON.stringify(key)} was retired by ${author}${note && `: ${note}`}.`);
    this.closeRetired();
    return this.alarmOf(episode);
  }

  /** By key. */
  retired(): Map<string, Retirement> | undefined {
    return this.context?.ruleLog.annotations.retired;
  }

  async mute(request: MuteRequest & Signature): Promise<Mute> {
    const { ruleLog, hasGroups } = this.running();
    // The watch may have been added through another instance a moment ago.
    await ruleLog.catchUp();
    checkMute(request, ruleLog.current!, hasGroups, this.mutes().length);
    const mute = { id: randomUUID(), ...request, at: Date.now() };
    await ruleLog.annotate([{ kind: 'mute', mute }]);
    return ruleLog.annotations.muteLike(mute) ?? mute;
  }

  async unmute(id: string): Promise<Mute> {
    const { ruleLog } = this.running();
    await ruleLog.catchUp();
    const mute = this.mutes().find((each) => each.id === id);
    if (!mute) throw new SidestreamError('missing', 'mute_missing', 'No mute has this id. It may have ended already.');
    await ruleLog.annotate([{ kind: 'unmute', mute: id }]);
    return mute;
  }

  private running(): AlarmContext & { lists: AlarmLists } {
    this.requireRunning();
    return this.context!;
  }

  private async episodes(): Promise<Episode[]> {
    const { context } = this;
    if (!context?.isCounted()) {
      this.requireRunning();
      throw alarmsUnknown('The pipeline is starting. Try again in a moment.');
    }
    return context.lists.all().catch((error) => {
      this.requireRunning();
      throw error;
    });
  }

  private async find(id: string): Promise<Episode> {
    const { lists, source, catchUp, isLookingBack } = this.running();
    const mayComeLater = isLookingBack();
    const isIt = (episode: Episode) => episode.id === id;
    for (const partition of source.summaries.keys()) {
      const found = lists.recent(partition)?.find(isIt);
      if (found) return found;
    }
    await catchUp();
    const found = (await this.episodes()).find(isIt);
    if (found) return found;
    if (mayComeLater) throw alarmsUnknown('The pipeline is still looking back for its alarms. Try again in a moment.');
    throw new SidestreamError('missing', 'alarm_missing', 'No open alarm has this id. It may have closed meanwhile.');
  }

  private acknowledgementOf(episode: Episode): Acknowledgement | undefined {
    const { ruleLog, run } = this.context!;
    return ruleLog.annotations.acknowledgementOf(episode, run);
  }

  private alarmOf(episode: Episode): Alarm {
    const acknowledgement = this.acknowledgementOf(episode);
    return { ...episode, acknowledged: acknowledgement !== undefined, acknowledgement, muted: this.isMuted(episode) };
  }

  private countsIn(partition: number, summary: OpenEpisodes): Pick<AlarmCounts, 'needAttention' | 'critical'> {
    const { lists, ruleLog, isCatchingUp, isLookingBack } = this.context!;
    const recent = lists.recent(partition);
    const isCurrent = lists.isCurrent(partition);
    const needsList =
      this.inForce.list.length > 0 || (ruleLog.annotations.hasAcknowledgements && !this.unacknowledged.has(partition));
    if (needsList && !isCurrent) lists.refresh().catch(() => {});

    if (needsList && recent) {
      const { handled, critical, hasAcknowledged } = this.tallyOf(recent);
      const isSettled = isCurrent && !isCatchingUp() && !isLookingBack();
      if (isSettled && !hasAcknowledged && performance.now() - this.changedAt > SETTLE_MS)
        this.unacknowledged.add(partition);
      const needAttention = Math.min(summary.count, recent.length - handled);
      return { needAttention, critical: Math.min(needAttention, critical) };
    }
    const { handled, handledCritical } = this.tallyOf(summary.longest);
    const criticalWatches = watchesOf(ruleLog.current!).filter((watch) => severityOf(watch) === 'critical');
    const critical = sum(criticalWatches.map((watch) => openCountOf(watch, summary)));
    return { needAttention: summary.count - handled, critical: Math.max(0, critical - handledCritical) };
  }

  private tallyOf(episodes: Episode[]): Tally {
    let tally = this.tallies.get(episodes);
    if (tally) return tally;
    tally = { handled: 0, handledCritical: 0, critical: 0, hasAcknowledged: false, retired: [] };
    const { annotations } = this.context!.ruleLog;
    for (const episode of episodes) {
      const isAcknowledged = this.acknowledgementOf(episode) !== undefined;
      const isHandled = isAcknowledged || this.inForce.cover(episode);
      tally.hasAcknowledged ||= isAcknowledged;
      if (episode.kind === 'silent' && annotations.retired.get(episode.key)?.start === episode.start)
        tally.retired.push(episode.id);
      if (isHandled) tally.handled++;
      if (isCritical(episode)) tally[isHandled ? 'handledCritical' : 'critical']++;
    }
    this.tallies.set(episodes, tally);
    return tally;
  }

  /** After a change to the annotations, or the end of a mute. */
  private update(): void {
    const before = this.inForce.list;
    this.inForce = new Mutes(this.context!.ruleLog.annotations.mutes.values(), Date.now());
    this.tallies = new WeakMap();
    this.unacknowledged.clear();
    this.changedAt = performance.now();
    const { list } = this.inForce;
    // Deferred, since a listener may call back into the method that is running.
    if (list.length !== before.length || list.some((mute, index) => mute !== before[index]))
      queueMicrotask(() => this.emit('mutes'));
  }

  /** Repeated on each tick, as another instance may retire a key, and a worker may lose the request or read again. */
  private closeRetired(): void {
    const { ruleLog, source, lists, closeRetired } = this.context!;
    if (ruleLog.annotations.retired.size === 0) return;
    const silent = watchesOf(ruleLog.current!).filter((watch) => watch.silent !== undefined);
    for (const [partition, summary] of source.summaries) {
      if (!silent.some((watch) => openCountOf(watch, summary) > 0)) continue;
      if (!lists.isCurrent(partition)) lists.refresh().catch(() => {});
      const { retired } = this.tallyOf(lists.recent(partition) ?? summary.longest);
      if (retired.length > 0) closeRetired(partition, retired);
    }
  }

  private tick(): void {
    this.mutes();
    // Keeps the lists ready that the counts need.
    this.counts();
    this.closeRetired();
    const total = this.forgottenKeys();
    const { logged, quietUntil } = this.forgotten;
    if (total <= logged || performance.now() < quietUntil) return;
    this.forgotten = { logged: total, quietUntil: performance.now() + FORGOTTEN_LOG_INTERVAL_MS };
    this.log.warn(
      `The watches are at their limit of keys, so the stalest made room: ${formatCountOf(total - logged, 'key')}. ` +
        'Their alarms closed as forgotten. Check that the key names a device and not a message, or add partitions.',
    );
  }

  private forgottenKeys(): number {
    return sum(Array.from(this.context!.source.summaries.values(), ({ forgotten }) => forgotten));
  }
}
