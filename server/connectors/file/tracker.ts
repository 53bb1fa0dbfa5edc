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

/** `waiting`: for the file to change. `unsettled`: it looks wrong, and is looked at again before anything is done. */
type Outcome = 'placed' | 'waiting' | 'unsettled';

export const msUntilQuiet = (text: FileText): number =>
  text.isGzip ? 0 : Math.min(QUIET_MS, text.stat().ctimeMs + QUIET_MS - Date.now());

/** Keeps a cursor in the right file while the path is rotated, edited or replaced. */
export class FileTracker {
  current: FileCursor;
  /** Rotated files that have been read to their end, newest first. A writer that has one open may add more. */
  retired: FileCursor[] = [];
  /** Whether the cursor is known to be in a file that holds what was read. */
  isPlaced = false;
  /** What the next batch must report. */
  unreported: { gap?: Gap; rotated?: boolean } = {};
  private isFirstLook = true;
  /** Whether the path was seen without rows since the cursor's file had it. */
  private wasEmptied = false;
  /** Whether the user has chosen to resume, which takes the named file for a new one. */
  private isChosenAsNew = false;
  /** The version of the path at the last look. Empty if it must be looked at again even though it stays the same. */
  private seen = '';
  /** The texts of the present look. Those that no cursor takes are closed after it. */
  private readonly opened = new Set<FileText>();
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
   * Puts the cursor where reading goes on, or throws if the user must choose. It may not be possible to tell yet.
   * `isAtEnd` says that the cursor's file has no more rows, so that it may be left for the next.
   */
  async locate(isAtEnd: boolean): Promise<void> {
    if (this.isFirstLook) await this.reopenRetired();
    let outcome = await this.look(isAtEnd, this.isFirstLook);
    if (outcome === 'unsettled') {
      await pause(SETTLE_MS, this.options.signal);
      this.options.signal.throwIfAborted();
      outcome = await this.look(isAtEnd, true);
    }
    this.isFirstLook = false;
    this.isPlaced = outcome === 'placed';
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
    const { path, current, options, opened } = this;
    this.seen = versionOf(statSync(path, { throwIfNoEntry: false }));
    const named = this.isFirstLook ? current.text : await openText(path, options.read.encoding).catch(ignoreMissing);
    if (!named) return current.fits() ? 'placed' : 'waiting';
    opened.add(current.text).add(named);
    try {
      return await this.decide(named, isAtEnd, isSettled);
    } finally {
      for (const { text } of [this.current, ...this.retired]) opened.delete(text);
      for (const text of opened) text.close();
      opened.clear();
    }
  }

  /** `named` is the file that the path leads to now. `old` is the one that was read, where that has another name. */
  private async decide(named: FileText, isAtEnd: boolean, isSettled: boolean): Promise<Outcome> {
    const { current, rotated } = this;
    const { read, delivery } = this.options;
    const { position, inode } = current.place;
    const isOldOpen = current.text.inode !== named.inode && current.fits();
    let old = isOldOpen ? current.text : undefined;
    if (!old && inode !== named.inode) old = this.closeLater(await rotated?.findRenamed(current.place));

    // Rows without times may well be the same in the next file, so for them a rotated name settles it.
    let isNew = read.time == null && old !== undefined && (current.wasRotated || rotated?.has(old.inode));
    if (!isNew && (await current.isIn(named))) {
      const mayRepeat = read.time == null && delivery && position > 0 && named.size() > position;
      old = mayRepeat ? await this.findCopy() : undefined;
      if (!old) return this.goOnIn(named, current.place);
      if (!isSettled) return 'unsettled';
      if (!this.resumes) throw mayBeCopy(named, old);
      isNew = true;
    }

    // The named file is new or edited. The old one is read to its end first, unless an edit is found or suspected.
    old ??= await this.findCopy();
    if (old) await this.stayIn(old);
    // Before the search for an edit, so that rows which arrive meanwhile are not taken for new unseen.
    const top = await this.topOf(named);
    const edit = isNew ? undefined : await this.findEdit(named);
    this.wasEmptied ||= !top;
    this.isChosenAsNew ||= this.resumes;
    const mustAsk = Boolean(delivery && position > 0 && (edit || (top && !this.isNextFile(named, top))));
    if (!old || edit || mustAsk) {
      if (delivery && !top && !edit) return 'waiting';
      if (delivery && !isSettled) return 'unsettled';
      return mustAsk ? this.resumeOrAsk(named, top, edit) : this.beginAgain(named, top);
    }
    if (isOldOpen && isAtEnd) return this.leave(named, startOf(named, top), isSettled);
    this.seen = '';
    return 'placed';
  }

  /** A choice to resume is for the file as it was found at the start. */
  private get resumes(): boolean {
    return this.isFirstLook && this.options.delivery?.resume === true;
  }

  private async stayIn(old: FileText): Promise<void> {
    const { current, rotated } = this;
    if (old !== current.text || !current.place.sample) await current.use(old);
    current.wasRotated ||= Boolean(rotated?.has(old.inode) || (await this.findCopy()));
  }

  private resumeOrAsk(named: FileText, top: Batch | undefined, edit: Edit | undefined): Promise<Outcome> {
    const canResume = edit ? edit.next !== undefined : this.current.place.sample !== undefined;
    if (!this.resumes || !canResume) throw sourceChanged(edit?.text ?? named, edit, canResume);
    if (!edit?.next) return this.beginAgain(named, top);
    return this.goOnIn(edit.text, { position: edit.next, edges: edgesOf(edit.text, edit.next) });
  }

  private beginAgain(named: FileText, top: Batch | undefined): Promise<Outcome> {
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
    return this.closeLater(await this.rotated?.findCopy(this.current.place, this.retiredInodes));
  }

  private closeLater(text: FileText | undefined): FileText | undefined {
    if (text) this.opened.add(text);
    return text;
  }

  /** The retired cursor in this very file, which was moved back to a later name. */
  private retiredIn(text: FileText): FileCursor | undefined {
    return this.retired.find((cursor) => cursor.text.inode === text.inode && cursor.fits(text));
  }

  /** Looks for the delivered rows in the named file, and then in any that an edited one may have been rotated to. */
  private async findEdit(named: FileText): Promise<Edit | undefined> {
    const { current, rotated } = this;
    const { read, delivery, signal } = this.options;
    const { sample } = current.place;
    if (!sample) return undefined;
    const edit = await findEdit(named, sample, read, signal);
    const isCredible = current.wasRotated ? edit?.isCertain : !(rotated && edit?.isRepetitive);
    if (edit && isCredible) return edit;
    if (!rotated || !delivery || current.wasRotated) return undefined;
    for (const { name } of rotated.changedSince(current.place, this.retiredInodes)) {
      const text = this.closeLater(await rotated.open(name));
      const edit = text && (await findEdit(text, sample, read, signal));
      if (edit?.isCertain) return edit;
    }
    return undefined;
  }

  /** Without a sign that a file is new, its rows may be delivered ones, from which an edit took the sampled rows. */
  private isNextFile(named: FileText, top: Batch): boolean {
    const { wasRotated, place } = this.current;
    if (!this.rotated || !place.sample) return false;
    if (wasRotated || this.isChosenAsNew || this.retiredIn(named)) return true;
    return continuesInTime(top, place.sample) ?? this.wasEmptied;
  }

  /** Moves from a rotated file to the next that has a row. Until there is one, the writer may not have moved either. */
  private async leave(named: FileText, start: Place | undefined, isSettled: boolean): Promise<Outcome> {
    const { current, rotated, options } = this;
    const known = [named.inode, ...this.retiredInodes];
    // A file that was compressed while it was open is known among the others by its copy.
    const copy = rotated!.has(current.text.inode) ? undefined : await this.findCopy();
    let { names, hasHole } = rotated!.after(copy ?? current.text, known);
    let next = start && { text: named, place: start };
    for (const name of names) {
      const text = this.closeLater(await rotated!.open(name));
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
    const movedBack = this.retiredIn(text);
    if (movedBack) this.forget(movedBack);
    // However many rotations a writer has missed, its file is among those that were written last.
    const lastWritten = this.retired.toSorted((one, other) => other.text.stat().mtimeMs - one.text.stat().mtimeMs);
    for (const stale of lastWritten.slice(ROTATED_FILES_KEPT - 1)) this.forget(stale);
    this.retired.unshift(current);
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

/** Between the steps of a rotation, the path leads nowhere. */
function ignoreMissing(error: { code?: string }): undefined {
  if (error.code !== 'file_missing' && error.code !== 'ENOENT') throw error;
}
