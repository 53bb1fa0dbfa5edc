import { statSync } from 'node:fs';
import { basename } from 'node:path';
import type { Gap } from '../../../shared/status.ts';
import { pause } from '../../base/backoff.ts';
import { SidestreamError } from '../../base/errors.ts';
import { Batch } from '../../model/batch.ts';
import type { ReadOptions } from '../../model/source.ts';
import { type CursorOptions, FileCursor } from './cursor.ts';
import { continuesInTime, type Edit, findEdit } from './edits.ts';
import { edgesOf, markOf, type Place, type Places } from './mark.ts';
import type { RotatedFiles } from './rotation.ts';
import { FileRows } from './rows.ts';
import { lastLineEnd } from './seek.ts';
import { type FileText, openText, versionOf } from './text.ts';

/** A save or a rotation takes several steps, so what looks wrong is looked at again after this long. */
const SETTLE_MS = 1000;
/** A rotated file that has not changed for this long is taken to end in a whole line. */
const QUIET_MS = 5000;
const TIMER_SLACK_MS = 10;
const ROTATED_FILES_KEPT = 4;

const RESET = 'forget positions and rule, and deliver the whole file from the top';

export const msUntilQuiet = (text: FileText): number =>
  text.isGzip ? 0 : Math.min(QUIET_MS, text.stat().ctimeMs + QUIET_MS - Date.now());

/** Keeps a cursor in the right file while the path is rotated, edited or replaced. */
export class FileTracker {
  current: FileCursor;
  /** Rotated files that have been read to their end, newest first. A writer that has one open may add more. */
  retired: FileCursor[] = [];
  /** For the next batch to tell. */
  news: { gap?: Gap; rotated?: boolean } = {};
  private isFirstLook = true;
  /** Whether the path is known to lead to a new file: it was seen without rows, or the user has chosen to resume. */
  private isReplaced = false;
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

  private async decide(named: FileText, keep: Keep, isAtEnd: boolean, isSettled: boolean): Promise<Outcome> {
    const { current, rotated, options } = this;
    const { read, delivery, signal } = options;
    const isOpen = current.text.inode !== named.inode && current.fits();
    const isMoved = !isOpen && current.place.inode !== named.inode;
    let old = isOpen ? current.text : isMoved ? keep(await rotated?.findRenamed(current.place)) : undefined;
    // Rows without times may well be the same in the next file, so for them a rotated name settles it.
    const isNew = old && read.time == null && (current.wasRotated || rotated?.has(old.inode));
    if (!isNew && (await current.isIn(named))) {
      await current.use(named);
      current.wasRotated = this.isReplaced = false;
      return 'placed';
    }

    old ??= keep(await rotated?.findCopy(current.place));
    if (old && (old !== current.text || !current.place.sample)) await current.use(old);
    current.wasRotated ||= old !== undefined && rotated?.has(old.inode) === true;
    // Before the search for an edit, so that rows which arrive meanwhile are not taken for new unseen.
    const top = await this.topOf(named);
    const start = startOf(named, top);
    this.isReplaced ||= !top || (this.isFirstLook && delivery?.resume === true);
    const { sample, position } = current.place;
    const found = sample && !isNew ? await findEdit(named, sample, read, signal) : undefined;
    const edit = current.wasRotated && !found?.isCertain ? undefined : found;

    // Without a sign that the rows are new, they may be delivered ones from which an edit took the sampled rows.
    const isMovedBack = this.retired.some((cursor) => cursor.text.inode === named.inode && cursor.fits(named));
    const isNext =
      current.wasRotated || this.isReplaced || isMovedBack || (sample && top && continuesInTime(top, sample));
    const mustAsk = delivery && position > 0 && (edit || !sample || !rotated || !isNext);
    if (old && !edit && !mustAsk) {
      if (isOpen && isAtEnd) return this.leave(named, start, keep, isSettled);
      this.seen = '';
      return 'placed';
    }
    if (delivery && !start && !edit) return 'waiting';
    if (delivery && !isSettled) return 'unsettled';
    if (mustAsk) {
      this.requireChoice(edit, sample !== undefined);
      if (edit?.next) {
        await current.use(named, { position: edit.next, edges: edgesOf(named, edit.next) });
        return 'placed';
      }
    }
    this.noteGap();
    await current.use(named, start ?? { position: 0, edges: '' });
    current.wasRotated = this.isReplaced = false;
    return 'placed';
  }

  /** Moves from a rotated file to the next that has a row. Until there is one, the writer may not have moved either. */
  private async leave(named: FileText, start: Place | undefined, keep: Keep, isSettled: boolean): Promise<Outcome> {
    const { current, retired, rotated, options } = this;
    const known = [named, ...retired.map(({ text }) => text)].map(({ inode }) => inode);
    // A file that was compressed while it was open is known among the others by its copy.
    const copy = rotated!.has(current.text.inode) ? undefined : keep(await rotated!.findCopy(current.place));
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

    // Lets a last line without its ending come before the rows of the next file.
    if (lastLineEnd(current.text) < current.text.size())
      await pause(msUntilQuiet(current.text) + TIMER_SLACK_MS, options.signal);
    if (hasHole) this.noteGap();
    this.news.rotated = true;
    this.isReplaced = false;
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

  /** Returns only if the user has chosen to resume, and that can be done. */
  private requireChoice(edit: Edit | undefined, isSampled: boolean): void {
    const isAllNew = isSampled && !edit;
    if ((isAllNew || edit?.next) && this.isFirstLook && this.options.delivery?.resume) return;
    const name = basename(this.path);
    const [finding, resume] = isAllNew
      ? [
          `${name} no longer holds the last rows that were delivered from it. If it was edited, put it back as it was.`,
          'deliver all its rows as new ones, which repeats any that were delivered before',
        ]
      : edit?.next
        ? [
            `${name} has changed in the part that was already delivered.`,
            'go on after the last row that was delivered, and leave the changes above it undelivered',
          ]
        : [
            `${name} has changed in the part that was already delivered, and where that part now ends cannot be told. To go on without repeats, put the file back as it was.`,
          ];
    throw new SidestreamError('usage', 'source_changed', finding, {
      choices: { ...(resume && { resume }), reset: RESET },
    });
  }

  private noteGap(): void {
    this.news.gap ??= { kind: 'reset', partition: 0, from: this.current.place.position, to: 0, at: Date.now() };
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
