import { statSync } from 'node:fs';
import type { Gap } from '../../../shared/status.ts';
import { pause } from '../../base/backoff.ts';
import { Batch } from '../../model/batch.ts';
import type { ReadOptions } from '../../model/source.ts';
import { type CursorOptions, FileCursor } from './cursor.ts';
import { continuesInTime, type Edit, findEdit, mayBeCopy, sourceChanged } from './edits.ts';
import { edgesOf, markOf, type Place, type Places } from './mark.ts';
import type { RotatedFiles } from './rotation.ts';
import { FileRows, lastLineEnd } from './rows.ts';
import { type FileText, openText, versionOf } from './text.ts';

/** A save or a rotation takes several steps, so what looks wrong is looked at again after this long. */
const SETTLE_MS = 1000;
/** A rotated file that has not changed for this long is taken to end in a whole line. */
const QUIET_MS = 5000;
const TIMER_SLACK_MS = 10;
const ROTATED_FILES_KEPT = 4;

export const msUntilQuiet = (text: FileText): number =>
  text.isGzip ? 0 : Math.min(QUIET_MS, text.stat().ctimeMs + QUIET_MS - Date.now());

/** Keeps a cursor in the right file while the path is rotated, edited or replaced. */
export class FileTracker {
  current: FileCursor;
  /** Rotated files that have been read to their end, newest first. A writer that has one open may add more. */
  retired: FileCursor[] = [];
  /** What the next batch must report. */
  unreported: { gap?: Gap; rotated?: boolean } = {};
  private isFirstLook = true;
  /** Whether the path was seen without rows since the cursor's file had it. */
  private wasEmptied = false;
  /** Whether the user has chosen to resume, which takes the named file for a new one. */
  private isChosenAsNew = false;
  /** The version of the path at the last look. */
  private seen = '';
  private readonly savedRetired: Place[];

  constructor(
    private readonly path: string,
    text: FileText,
    [place, ...retired]: Places,
    private readonly options: CursorOptions & Pick<ReadOptions, 'delivery'>,
    /** Only a followed file is rotated. */
    private readonly rotated: RotatedFiles | undefined,
  ) {
    this.current = new FileCursor(text, place, options);
    this.savedRetired = retired;
  }

  get mark(): string {
    const { place } = this.current;
    const retired = this.retired.map(({ place: { sample: _sample, checksum: _checksum, ...rest } }) => rest);
    return this.options.keeps === 'edges' ? place.edges : markOf([place, ...retired]);
  }

  /** Whether the path has changed since the last look. */
  get hasChanged(): boolean {
    return versionOf(statSync(this.path, { throwIfNoEntry: false })) !== this.seen;
  }

  /** Whether the path leads to another file than the one that is being read. */
  get isAway(): boolean {
    return statSync(this.path, { throwIfNoEntry: false })?.ino !== this.current.text.inode;
  }

  /**
   * Puts the cursor where reading goes on, or throws if the user must choose. False while that cannot be told yet.
   * `isAtEnd` says that the cursor's file has no more rows, so that it may be left for the next.
   */
  async locate(isAtEnd: boolean): Promise<boolean> {
    if (this.isFirstLook) await this.reopenRetired();
    let outcome = await this.look(isAtEnd, this.isFirstLook);
    if (outcome === 'unsettled') {
      await pause(SETTLE_MS, this.options.signal);
      this.options.signal.throwIfAborted();
      outcome = await this.look(isAtEnd, true);
    }
    this.isFirstLook = false;
    return outcome === 'placed';
  }

  forget(cursor: FileCursor): void {
    this.retired = this.retired.filter((other) => other !== cursor);
    cursor.text.close();
  }

  close(): void {
    for (const { text } of [this.current, ...this.retired]) text.close();
  }

  private async reopenRetired(): Promise<void> {
    for (const place of this.savedRetired) {
      const text = (await this.rotated?.findRenamed(place)) ?? (await this.rotated?.findCopy(place));
      if (text) this.retired.push(new FileCursor(text, place, this.options));
    }
  }

  private async look(isAtEnd: boolean, isSettled: boolean): Promise<Outcome> {
    const { path, current, options } = this;
    const own = current.text;
    this.seen = versionOf(statSync(path, { throwIfNoEntry: false }));
    const named = this.isFirstLook ? own : await openText(path, options.read.encoding).catch(ignoreMissing);
    if (!named) return current.fits() ? 'placed' : 'waiting';
    const opened = new Set([own, named]);
    const keep = (text: FileText | undefined) => {
      if (text) opened.add(text);
      return text;
    };
    try {
      return await this.decide(named, keep, isAtEnd, isSettled);
    } finally {
      for (const { text } of [this.current, ...this.retired]) opened.delete(text);
      for (const text of opened) text.close();
    }
  }

  /** `named` is the file that the path leads to now. */
  private async decide(named: FileText, keep: Keep, isAtEnd: boolean, isSettled: boolean): Promise<Outcome> {
    const { current, rotated } = this;
    const { read, delivery } = this.options;
    const resumes = this.isFirstLook && delivery?.resume === true;
    const isOpen = current.text.inode !== named.inode && current.fits();
    const isMoved = !isOpen && current.place.inode !== named.inode;
    let old = isOpen ? current.text : isMoved ? keep(await rotated?.findRenamed(current.place)) : undefined;
    // Rows without times may well be the same in the next file, so for them a rotated name settles it.
    let isNew = read.time == null && old !== undefined && (current.wasRotated || rotated?.has(old.inode));
    if (!isNew && (await current.isIn(named))) {
      const { position } = current.place;
      const mayRepeat = read.time == null && delivery && position > 0 && named.size() > position;
      old = mayRepeat ? keep(await this.findCopy()) : undefined;
      if (!old) return this.goOnIn(named, current.place);
      if (!isSettled) return 'unsettled';
      if (!resumes) throw mayBeCopy(named, old);
      isNew = true;
    }

    old ??= keep(await this.findCopy());
    if (old && (old !== current.text || !current.place.sample)) await current.use(old);
    current.wasRotated ||= Boolean(old && (rotated?.has(old.inode) || keep(await this.findCopy())));
    // Before the search for an edit, so that rows which arrive meanwhile are not taken for new unseen.
    const top = await this.topOf(named);
    const edit = isNew ? undefined : await this.findEdit(named, keep);
    const { sample, position } = current.place;
    this.wasEmptied ||= !top;
    this.isChosenAsNew ||= resumes;

    const mustAsk = delivery && position > 0 && (edit || (top && !this.isNextFile(named, top)));
    if (old && !edit && !mustAsk) {
      if (isOpen && isAtEnd) return this.leave(named, startOf(named, top), keep, isSettled);
      this.seen = '';
      return 'placed';
    }
    if (delivery && !top && !edit) return 'waiting';
    if (delivery && !isSettled) return 'unsettled';
    const canResume = edit ? edit.next !== undefined : sample !== undefined;
    if (mustAsk && !(resumes && canResume)) throw sourceChanged(edit?.text ?? named, edit, canResume);
    if (mustAsk && edit?.next)
      return this.goOnIn(edit.text, { position: edit.next, edges: edgesOf(edit.text, edit.next) });
    this.noteGap();
    return this.goOnIn(named, startOf(named, top) ?? { position: 0, edges: '' });
  }

  private async goOnIn(text: FileText, place: Place): Promise<Outcome> {
    await this.current.use(text, place);
    this.current.wasRotated = this.wasEmptied = this.isChosenAsNew = false;
    if (this.isAway) this.seen = '';
    return 'placed';
  }

  private get retiredInodes(): number[] {
    return this.retired.map(({ text }) => text.inode);
  }

  private async findCopy(): Promise<FileText | undefined> {
    return this.rotated?.findCopy(this.current.place, this.retiredInodes);
  }

  /** Looks for the delivered rows in the named file, and then in any that an edited one may have been rotated to. */
  private async findEdit(named: FileText, keep: Keep): Promise<Edit | undefined> {
    const { current, rotated } = this;
    const { read, delivery, signal } = this.options;
    const { sample } = current.place;
    if (!sample) return undefined;
    const edit = await findEdit(named, sample, read, signal);
    const isCredible = current.wasRotated ? edit?.isCertain : !(rotated && edit?.isRepetitive);
    if (edit && isCredible) return edit;
    if (!rotated || !delivery || current.wasRotated) return undefined;
    for (const { name } of rotated.changedSince(current.place, this.retiredInodes)) {
      const text = keep(await rotated.open(name));
      const edit = text && (await findEdit(text, sample, read, signal));
      if (edit?.isCertain) return edit;
    }
    return undefined;
  }

  /** Without a sign that a file is new, its rows may be delivered ones, from which an edit took the sampled rows. */
  private isNextFile(named: FileText, top: Batch): boolean {
    const { wasRotated, place } = this.current;
    if (!this.rotated || !place.sample) return false;
    const isMovedBack = this.retired.some((cursor) => cursor.text.inode === named.inode && cursor.fits(named));
    return wasRotated || isMovedBack || this.isChosenAsNew || (continuesInTime(top, place.sample) ?? this.wasEmptied);
  }

  /** Moves from a rotated file to the next that has a row. Until there is one, the writer may not have moved either. */
  private async leave(named: FileText, start: Place | undefined, keep: Keep, isSettled: boolean): Promise<Outcome> {
    const { current, retired, rotated, options } = this;
    const known = [named.inode, ...this.retiredInodes];
    // A file that was compressed while it was open is known among the others by its copy.
    const copy = rotated!.has(current.text.inode) ? undefined : keep(await this.findCopy());
    let { names, hasHole } = rotated!.after(copy ?? current.text, known);
    let next = start && { text: named, place: start };
    for (const name of names) {
      const text = keep(await rotated!.open(name));
      const place = text && startOf(text, await this.topOf(text));
      hasHole ||= !text;
      if (!place) continue;
      next = { text, place };
      break;
    }
    if (!next) return 'placed';
    if (hasHole && !isSettled) return 'unsettled';

    // Waits, so that a last line without its ending is read before the rows of the next file.
    if (lastLineEnd(current.text) < current.text.size())
      await pause(msUntilQuiet(current.text) + TIMER_SLACK_MS, options.signal);
    if (hasHole) this.noteGap();
    this.unreported.rotated = true;
    this.wasEmptied = this.isChosenAsNew = false;
    const { text, place } = next;
    const movedBack = retired.find((cursor) => cursor.text.inode === text.inode && cursor.fits(text));
    if (movedBack) this.forget(movedBack);
    this.retired.unshift(current);
    for (const oldest of this.retired.slice(ROTATED_FILES_KEPT)) this.forget(oldest);
    this.current = new FileCursor(text, place, options);
    await this.current.use(text, movedBack?.place ?? place);
    this.seen = '';
    return 'placed';
  }

  /** The first rows of a text. Undefined while it has none. */
  private async topOf(text: FileText): Promise<Batch | undefined> {
    const [rows, batch] = [new FileRows(this.options.read, this.options.mayGrow), new Batch()];
    if (!(await rows.readTop(text))) return undefined;
    for (let sawEnd = false; !sawEnd && batch.length === 0; ) sawEnd = await rows.fill(batch, text, batch.next);
    return batch.length > 0 ? batch : undefined;
  }

  private noteGap(): void {
    this.unreported.gap ??= { kind: 'reset', partition: 0, from: this.current.place.position, to: 0, at: Date.now() };
  }
}

/** The beginning of a text, with edges that take in its first rows. */
const startOf = (text: FileText, top: Batch | undefined): Place | undefined =>
  top && { position: 0, edges: edgesOf(text, top.next) };

type Outcome = 'placed' | 'waiting' | 'unsettled';
/** Has a text closed after the look, unless a cursor has taken it. */
type Keep = (text: FileText | undefined) => FileText | undefined;

/** Between the steps of a rotation, the path leads nowhere. */
function ignoreMissing(error: { code?: string }): undefined {
  if (error.code !== 'file_missing' && error.code !== 'ENOENT') throw error;
}
