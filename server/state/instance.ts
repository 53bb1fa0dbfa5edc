import { createHash, randomBytes } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { Field } from '../../shared/read-settings.ts';
import type { Rule } from '../../shared/rule.ts';
import { CHOICES, SidestreamError } from '../base/errors.ts';
import { holderOf, openLocked, tryLock } from '../base/lock.ts';
import { fromStored } from '../base/stored-format.ts';
import type { Plan } from '../model/plan.ts';
import { saveStored } from './checkpoint-file.ts';
import { stateFolderError } from './errors.ts';

// Node ignores this signal, so that a write past a limit on file size fails with an error. An atomic write in the
// main thread listens for it briefly, after which it would end the process without a word.
process.on('SIGXFSZ', () => {});

const LOCAL = 'local';

/** What a watcher finds its rule again by. */
export interface Subject {
  source: string;
  /** As it was given, so missing if it was detected. */
  value?: Field;
  bands: number;
}

interface Saved {
  /** Survives restarts, and begins the names of its workers. */
  name: string;
  /** See `originOf`. */
  origin?: string;
  /** The rule that its command or file gave at its last start. */
  given?: Rule;
  /** Only of a watcher. The slot's name has just a digest of it. */
  subject?: Subject;
}

const read = async <Value>(path: string) => fromStored<Value>(await readFile(path, 'utf8').catch(() => ''), path);

/** One process's place among those that use a pipeline's folder. */
export interface Instance extends Saved {
  /** What the paths of its own files begin with. */
  slot: string;
  rememberGiven(): Promise<void>;
  release(): Promise<void>;
}

export function alreadyRunning(pipeline: string, owner: string, finding?: string): SidestreamError {
  const running = `Another instance is already running the pipeline ${pipeline}: ${owner}.`;
  if (!finding) return new SidestreamError('usage', 'already_running', `${running} Stop it first.`);
  const choices = { name: CHOICES.name };
  const message = `${finding}\n${running} To change it, stop all its instances first.`;
  return new SidestreamError('usage', 'already_running', message, { choices });
}

export const subjectOf = ({ traits, read, rule }: Plan): Subject => ({
  source: traits.name,
  value: read.value,
  bands: rule.bands.length,
});

function slotNameOf({ source, value, bands }: Subject): string {
  const subject = JSON.stringify([source, value, bands]);
  return `watch-${createHash('sha256').update(subject).digest('hex').slice(0, 8)}`;
}

export const isSlotOf = (slot: string, subject: Subject): boolean => basename(slot).startsWith(slotNameOf(subject));

/** Watchers are never refused, so each has a rule of its own, which it finds again by its source, value and bands. */
export function watcherSlot(plan: Plan, folder: string, number = 1): string {
  return join(folder, slotNameOf(subjectOf(plan)) + (number === 1 ? '' : `-${number}`));
}

/** The slots that have a watcher's rule log. Earlier releases saved no subject. */
export async function watchersIn(folder: string): Promise<(Pick<Saved, 'given' | 'subject'> & { slot: string })[]> {
  const names = (await readdir(folder).catch(() => [])).flatMap((name) => /^(watch-.+)\.jsonl$/.exec(name)?.[1] ?? []);
  const slots = names.sort().map((name) => join(folder, name));
  return Promise.all(slots.map(async (slot) => ({ ...(await read<Saved>(`${slot}.json`).catch(() => {})), slot })));
}

function slotOf(plan: Plan, folder: string, number: number): string {
  if (plan.commitsTo === 'memory') return watcherSlot(plan, folder, number);
  return join(folder, plan.commitsTo === 'file' ? LOCAL : `instance-${number}`);
}

const isSame = (one: object | undefined, other: object) => JSON.stringify(one) === JSON.stringify(other);

/** First the slots that were last started with this very rule, so that instances do not swap places at a restart. */
async function* slotsFor(plan: Plan, folder: string): AsyncGenerator<string> {
  const slot = (number: number) => slotOf(plan, folder, number);
  if (plan.commitsTo !== 'memory' && !plan.isShared) return yield slot(1);
  for (let number = 1; existsSync(`${slot(number)}.lock`); number++) {
    if (isSame((await read<Saved>(`${slot(number)}.json`))?.given, plan.rule)) yield slot(number);
  }
  for (let number = 1; ; number++) yield slot(number);
}

/** The slot that a start would take if no instance were running, and the rule that it was last given. */
export async function nextSlotIn(plan: Plan, folder: string): Promise<Pick<Instance, 'slot' | 'given'>> {
  const slot: string = (await slotsFor(plan, folder).next()).value;
  return { slot, given: (await read<Saved>(`${slot}.json`))?.given };
}

function newName(plan: Plan): string {
  if (plan.commitsTo !== 'kafka') return LOCAL;
  const host = hostname().replace(/[^\w-]/g, '-');
  return `${host.slice(0, 24)}-${randomBytes(3).toString('hex')}`;
}

/** Differs in a copy of the folder, which must not take the name of an instance that may still be running. */
export function originOf(slot: string): string {
  const { ino, birthtimeMs } = statSync(`${slot}.lock`);
  return `${hostname()} ${ino} ${birthtimeMs}`;
}

async function instanceIn(slot: string, plan: Plan, release: () => Promise<void>): Promise<Instance> {
  const save = (saved: Saved) => saveStored(`${slot}.json`, saved);
  const saved = await read<Saved>(`${slot}.json`);
  const origin = originOf(slot);
  const name = saved?.origin === origin ? saved.name : newName(plan);
  if (name !== saved?.name && name !== LOCAL) await save({ ...saved, name, origin });
  const rememberGiven = async () => {
    const subject = saved?.subject ?? (isSlotOf(slot, subjectOf(plan)) ? subjectOf(plan) : undefined);
    if (!isSame(saved?.given, plan.rule) || subject !== saved?.subject)
      await save({ name, origin, given: plan.rule, subject });
  };
  return { name, given: saved?.given, slot, rememberGiven, release };
}

/** Takes a slot of the folder that no running process has. */
export async function lockInstance(plan: Plan, folder: string): Promise<Instance> {
  let release: (() => Promise<void>) | undefined;
  try {
    await mkdir(folder, { recursive: true });
    for await (const slot of slotsFor(plan, folder)) {
      release = await tryLock(`${slot}.lock`);
      if (release) return await instanceIn(slot, plan, release);
    }
    throw alreadyRunning(plan.name, await holderOf(`${slotOf(plan, folder, 1)}.lock`));
  } catch (error) {
    await release?.();
    throw stateFolderError(folder, error);
  }
}

/** Moves a watcher to another slot, unless that is in use. It keeps the lock of its own, whose cache it uses. */
export async function moveInstance(own: Instance, slot: string, plan: Plan): Promise<Instance> {
  const release = await tryLock(`${slot}.lock`);
  if (!release) return own;
  return instanceIn(slot, plan, () => release().finally(own.release));
}

/** The process that is committing to the folder's own checkpoint file, if there is one. */
export async function localOwnerOf(folder: string): Promise<string | undefined> {
  const path = join(folder, `${LOCAL}.lock`);
  if (!existsSync(path)) return undefined;
  const file = await openLocked(path, true);
  await file?.close();
  return file ? undefined : holderOf(path);
}

export interface LastRun {
  /** Of what it read and wrote, whatever its name. */
  digest: string;
  /** The ids of its output topics, by name. With any, its state is on the cluster. */
  topics: Record<string, string>;
}

export const lastRunIn = (folder: string) => read<LastRun>(join(folder, 'last-run.json'));

export const saveLastRun = (folder: string, run: LastRun) => saveStored(join(folder, 'last-run.json'), run);

/** The last runs of the other pipelines in the same state folder. */
export async function otherLastRuns(folder: string): Promise<(LastRun & { name: string })[]> {
  const names = (await readdir(dirname(folder)).catch(() => [])).filter((name) => name !== basename(folder));
  const runs = await Promise.all(names.map((name) => lastRunIn(join(dirname(folder), name))));
  return runs.flatMap((run, index) => (run ? { ...run, name: names[index]! } : []));
}
