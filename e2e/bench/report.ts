import { availableParallelism, cpus, totalmem, type } from 'node:os';
import type { Result } from './rounds.ts';

const COLUMNS = ['Measure', 'Ours', 'Peer', 'Ratio', 'Must', 'Aim', 'Verdict'];
const NONE = '';

export interface Target {
  bound: 'at least' | 'at most';
  must: number;
  aim?: number;
}

export const atLeast = (must: number, aim?: number): Target => ({ bound: 'at least', must, aim });
export const atMost = (must: number, aim?: number): Target => ({ bound: 'at most', must, aim });

export interface Row {
  measure: string;
  unit: string;
  ours: number;
  target?: Target;
  /** Whether the target is a ratio to the peer, and so cannot be judged without one. */
  isRelative?: boolean;
  /** Whether the figures are times, and the ratio says how many times as fast we are. */
  isSpeedUp?: boolean;
  peer?: { name: string; value: number };
}

/** One figure of ours beside the same figure of the peer. */
export function compared<K extends string>(
  { ours, peer }: Result<Record<K, number>>,
  figure: K,
  row: Pick<Row, 'measure' | 'unit' | 'target'>,
): Row {
  return {
    ...row,
    ours: ours[figure],
    isRelative: true,
    peer: peer && { name: peer.name, value: peer.figures[figure] },
  };
}

const ratioOf = ({ ours, peer, isSpeedUp }: Row) => peer && (isSpeedUp ? peer.value / ours : ours / peer.value);

function verdictOf(row: Row): string {
  const { target } = row;
  const judged = row.isRelative ? ratioOf(row) : row.ours;
  if (!target || judged === undefined) return NONE;
  const reaches = (limit: number) => (target.bound === 'at least' ? judged >= limit : judged <= limit);
  if (!reaches(target.must)) return 'MISSED';
  return target.aim !== undefined && reaches(target.aim) ? 'aim met' : 'must met';
}

export const isMissed = (row: Row) => verdictOf(row) === 'MISSED';

const digits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

function cellsOf(row: Row): string[] {
  const { measure, unit, ours, peer, target, isRelative } = row;
  const amount = (value: number) => `${digits.format(value)}${unit === '%' ? '' : ' '}${unit}`;
  const times = (value?: number) => (value === undefined ? NONE : `${digits.format(value)}x`);
  const limit = (value?: number) =>
    value === undefined ? NONE : `${target?.bound === 'at least' ? '≥' : '≤'} ${(isRelative ? times : amount)(value)}`;
  const theirs = peer ? `${amount(peer.value)} (${peer.name})` : NONE;
  return [measure, amount(ours), theirs, times(ratioOf(row)), limit(target?.must), limit(target?.aim), verdictOf(row)];
}

/** Markdown, padded to be read in a terminal too. */
export function tableOf(rows: Row[]): string {
  const body = rows.map(cellsOf);
  const widths = COLUMNS.map((title, column) => Math.max(title.length, ...body.map((cells) => cells[column]!.length)));
  const lineOf = (cells: string[]) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`;
  return [COLUMNS, widths.map((width) => '-'.repeat(width)), ...body].map(lineOf).join('\n');
}

export function hardware(): string {
  const processor = `${availableParallelism()} cores of ${cpus()[0]?.model} (${process.arch})`;
  return `${processor}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()}, Node ${process.versions.node}.`;
}
