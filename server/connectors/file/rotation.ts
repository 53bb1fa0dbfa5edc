import { readdirSync, type Stats, statSync } from 'node:fs';
import { join, parse } from 'node:path';
import { tryOr } from '../../base/errors.ts';
import { fits, lengthOf, type Place } from './mark.ts';
import { FileText, openText, type Text } from './text.ts';

const STAMP = String.raw`[._-](\d[\d._:TZ-]*)`;
const COMPRESSED = /\.(?:gz|bz2|xz|zst|zip)$/;
/** A longer stamp is a date. */
const NUMBERED = /^\d{1,3}$/;
/** A compressed file may keep its time of change only to the second. */
const TIME_SLACK_MS = 1000;

interface Entry {
  name: string;
  stats: Stats;
}

interface Rotated extends Entry {
  /** The number or the date in the name. */
  stamp: string;
  /** The same for all names that one way of rotating gives. */
  scheme: string;
  isCompressed: boolean;
}

const escaped = (text: string) => text.replace(/[^\w]/g, '\\$&');

/** When a file was begun, or compressed. Some file systems note no birth, and a restored copy is older than its own. */
function birthOf({ stats: { birthtimeMs, mtimeMs }, isCompressed }: Rotated): number {
  return isCompressed ? birthtimeMs || mtimeMs : Math.min(birthtimeMs || mtimeMs, mtimeMs);
}

/** Positive if `one` is newer by its name: numbers usually count down to the present, and dates up. */
const byName = (one: Rotated, other: Rotated) =>
  one.stamp.localeCompare(other.stamp, 'en', { numeric: true }) * (NUMBERED.test(one.stamp) ? -1 : 1);

/** Some loggers count up, so the files' times must agree with the names, or clearly overrule them. */
function isNewer(one: Rotated, other: Rotated): boolean {
  const isNamedNewer = byName(one, other) > 0;
  const isChangedLater = one.stats.mtimeMs > other.stats.mtimeMs;
  // Older files are compressed first.
  if (other.isCompressed && !one.isCompressed) return isNamedNewer || isChangedLater;
  if (one.isCompressed && !other.isCompressed) return isNamedNewer && one.stats.mtimeMs >= birthOf(other);
  if (isNamedNewer) return birthOf(one) >= birthOf(other) || one.stats.mtimeMs > birthOf(other);
  return birthOf(one) > birthOf(other) && isChangedLater;
}

const statOf = (path: string) => tryOr(() => statSync(path), undefined);

/** The files that a followed one was rotated to, such as `in.csv.1`, `in.csv.2.gz` or `in-2024-03-01.csv`. */
export class RotatedFiles {
  private readonly folder: string;
  private readonly pattern: RegExp;

  constructor(
    path: string,
    private readonly sinks: string[],
    private readonly encoding: string | undefined,
  ) {
    const { dir, base, name, ext } = parse(path);
    this.folder = dir;
    this.pattern = new RegExp(`^(?:${escaped(base)}${STAMP}|${escaped(name)}${STAMP}${escaped(ext)})$`);
  }

  has(inode: number | undefined): boolean {
    return this.list().some(({ stats }) => stats.ino === inode);
  }

  /** Opens the file that a place was in, whatever its name in the folder is now. */
  findRenamed(place: Place): Promise<FileText | undefined> {
    const entries = place.inode === undefined ? [] : this.entries(() => true);
    return this.firstThatFits(
      entries.filter(({ stats }) => stats.ino === place.inode),
      place,
    );
  }

  /** Opens a rotated file that starts with what was read. */
  findCopy(place: Place, except: number[] = []): Promise<FileText | undefined> {
    return this.firstThatFits(this.changedSince(place, except), place);
  }

  /** The rotated files that are not older than what was read, newest first. `except` lists inodes. */
  changedSince({ modifiedMs = 0 }: Place, except: number[]): Entry[] {
    return this.list()
      .filter(({ stats }) => stats.mtimeMs >= modifiedMs - TIME_SLACK_MS && !except.includes(stats.ino))
      .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
  }

  /** The names of the files that were rotated after this one, oldest first, and whether the next may be missing. */
  after(text: FileText, known: number[]): { names: string[]; hasHole: boolean } {
    const all = this.list();
    const own = all.find(({ stats }) => stats.ino === text.inode);
    const others = all.filter((file) => file !== own && !known.includes(file.stats.ino));
    if (!own) {
      const { mtimeMs } = text.stat();
      // Without its name there is no scheme to tell rotated files from unrelated ones.
      return { names: [], hasHole: others.some(({ stats }) => stats.mtimeMs > mtimeMs) };
    }
    const newer = others.filter((file) => file.scheme === own.scheme && isNewer(file, own));
    const direction = newer.some((file) => byName(file, own) > 0) ? 1 : -1;
    const previous = NUMBERED.test(own.stamp) ? Number(own.stamp) - 1 : 0;
    return {
      names: newer.sort((a, b) => byName(a, b) * direction).map(({ name }) => name),
      hasHole: previous > 0 && !all.some(({ scheme, stamp }) => scheme === own.scheme && Number(stamp) === previous),
    };
  }

  /** Opens, oldest first, the files that were rotated before this one and written since a time. */
  async *textsBefore(text: Text, since: number): AsyncGenerator<FileText> {
    const all = this.list();
    const own = all.find(({ stats }) => text instanceof FileText && stats.ino === text.inode);
    const older = all.filter((file) => file !== own && file.stats.mtimeMs >= since && (!own || isNewer(own, file)));
    for (const { name } of older.sort((one, other) => (isNewer(one, other) ? 1 : -1))) {
      const earlier = await this.open(name);
      try {
        if (earlier) yield earlier;
      } finally {
        earlier?.close();
      }
    }
  }

  /** Undefined if the file has gone or cannot be read as text. */
  async open(name: string): Promise<FileText | undefined> {
    if (COMPRESSED.test(name) && !name.endsWith('.gz')) return undefined;
    return openText(join(this.folder, name), this.encoding).catch(() => undefined);
  }

  private async firstThatFits(entries: Entry[], { edges }: Place): Promise<FileText | undefined> {
    if (lengthOf(edges) === 0) return undefined;
    for (const { name } of entries) {
      const text = await this.open(name);
      if (text && fits(text, edges)) return text;
      text?.close();
    }
    return undefined;
  }

  private list(): Rotated[] {
    const plainOf = (name: string) => name.replace(COMPRESSED, '');
    const entries = this.entries((name) => this.pattern.test(plainOf(name)));
    const names = new Set(entries.map(({ name }) => name));
    return entries.flatMap((entry) => {
      const plain = plainOf(entry.name);
      const isCompressed = plain !== entry.name;
      // While a file is being compressed, both forms are there.
      if (isCompressed && names.has(plain)) return [];
      const [, last, inner] = this.pattern.exec(plain)!;
      return [{ ...entry, isCompressed, stamp: (last ?? inner)!, scheme: plain.replace(/\d+/g, '0') }];
    });
  }

  /** The files in the folder, except for the pipeline's own outputs. */
  private entries(accept: (name: string) => boolean): Entry[] {
    const sinks = this.sinks.map(statOf);
    // The right to read a file does not include that to list its folder.
    const names = tryOr(() => readdirSync(this.folder || '.'), []);
    return names.filter(accept).flatMap((name) => {
      const stats = statOf(join(this.folder, name));
      const isSink = sinks.some((sink) => sink?.ino === stats?.ino && sink?.dev === stats?.dev);
      return stats?.isFile() && !isSink ? [{ name, stats }] : [];
    });
  }
}
