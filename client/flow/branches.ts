import { ownValue } from '../../shared/own-value.ts';
import type { OutputInfo, PipelineInfo, Status } from '../../shared/status.ts';
import type { Preview } from '../../shared/window.ts';
import { roleText, sinksText } from '../pipeline/output-text.ts';

/** Somewhere that records end up: an output, or a band or the rest that no output takes. */
export interface Branch {
  id: string;
  name: string;
  /** What it takes: band names, `rejected` or `episodes`. */
  takes: string[];
  /** Its role, in words. */
  role: string;
  /** Where an output's records go, in words. */
  sinks?: string;
  kind: 'output' | 'band' | 'rejected' | 'rest';
}

/** What feeds an output. One that takes a single band has that band's colour and symbol instead. */
function feedText({ takes }: OutputInfo, bands: string[]): string {
  if (takes.length === 0) return ' of the process function';
  if (takes.length === 1) return '';
  return ` of ${bands.every((band) => takes.includes(band)) ? 'all readings' : takes.join(', ')}`;
}

export const routeText = ({ role, sinks }: Branch) => (sinks ? `${role} → ${sinks}` : role);

export const isRejected = ({ takes }: Branch) => takes.join() === 'rejected';

/** The main output comes first, and rejected records last. They depend on no count, so the strip keeps its height. */
export function branchesOf({ outputs, hasProcessFunction }: PipelineInfo, bands: string[]): Branch[] {
  const branch = (kind: Branch['kind'], name: string, takes: string[], role: string): Branch => ({
    id: `${kind} ${name}`,
    name,
    takes,
    role,
    kind,
  });
  const isTaken = (name: string) => outputs.some(({ takes }) => takes.includes(name));
  const untaken = hasProcessFunction ? 'goes to the process function' : 'only shown in this page';
  const all: Branch[] = outputs
    .toSorted((a, b) => +b.main - +a.main)
    .map((output) => ({
      ...branch('output', output.name, output.takes, roleText(output) + feedText(output, bands)),
      sinks: sinksText([output]) || 'this page only',
    }));
  if (outputs.some(({ where }) => where !== undefined))
    all.push(branch('rest', 'No output', [], 'stays in the source'));
  else for (const band of bands.toReversed()) if (!isTaken(band)) all.push(branch('band', band, [band], untaken));
  if (!all.some(isRejected)) all.push(branch('rejected', 'rejected', ['rejected'], 'records that cannot be read'));
  return all.sort((a, b) => +isRejected(a) - +isRejected(b));
}

type Counts = Pick<Preview, 'bands' | 'outputs' | 'noOutput' | 'rejected'>;

function countIn({ bands, outputs, noOutput, rejected }: Counts, { kind, name }: Branch): number | undefined {
  if (kind === 'output') return ownValue(outputs, name);
  return kind === 'band' ? ownValue(bands, name) : kind === 'rest' ? noOutput : rejected;
}

/** Since the pipeline's start; null until that is known. */
export const committedCount = ({ counted, totals, written, noOutput }: Status, branch: Branch): number | null =>
  counted ? (countIn({ ...totals, outputs: written, noOutput }, branch) ?? 0) : null;

/** Under the rule and under the draft. Null where the preview cannot tell, as for a process function's output. */
export function draftCounts(preview: Preview, branch: Branch): { was: number; is: number } | null {
  const [was, is] = [countIn({ ...preview, ...preview.current }, branch), countIn(preview, branch)];
  return was === undefined || is === undefined ? null : { was, is };
}

const EXACT_SINKS = { kafka: 'topics', file: 'files' };

/** What the sinks promise. Only topics and files are written as a part of the commit. */
export function guaranteeOf({ outputs }: PipelineInfo): { text: string; isExact: boolean } {
  const kinds = new Set(outputs.flatMap(({ sinks }) => sinks.map(({ kind }) => kind)));
  const exact = Object.entries(EXACT_SINKS).flatMap(([kind, name]) => (kinds.has(kind) ? [name] : []));
  if (exact.length === 0)
    return { text: kinds.size ? 'Each sent at least once' : 'Only shown here, not written', isExact: false };
  return {
    text: exact.length === kinds.size ? 'Each written exactly once' : `Exactly once to ${exact.join(' and ')}`,
    isExact: true,
  };
}
