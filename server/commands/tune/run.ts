import { mkdtempSync, rmSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { OptionValues } from 'commander';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { ruleSchema } from '../../../shared/rule.ts';
import { type Suggestion, suggestSchema } from '../../../shared/tuning.ts';
import type { WindowProgress } from '../../../shared/window.ts';
import { formatZonedTime } from '../../../shared/zoned-time.ts';
import { InvalidSettings, SidestreamError } from '../../base/errors.ts';
import { tuneEngine } from '../../base/thread.ts';
import { statReadable } from '../../connectors/file/text.ts';
import { openSource } from '../../connectors/index.ts';
import { detectSource, refuseOpen } from '../../detect/detect.ts';
import { readIncidents } from '../../detect/incidents.ts';
import { describeRead } from '../../detect/propose.ts';
import { checkOrder } from '../../detect/time-order.ts';
import { Formulas } from '../../model/formulas.ts';
import type { Plan } from '../../model/plan.ts';
import { checkPipeline } from '../../runtime/plan/check.ts';
import { nameOfFile } from '../../runtime/plan/paths.ts';
import { planOf } from '../../runtime/plan/resolve.ts';
import { ruleYamlOf } from '../../runtime/rule-yaml.ts';
import { sampleSource } from '../../runtime/sample/source.ts';
import type { HistorySnapshot } from '../../window/history.ts';
import { DEFAULT_CACHE_BYTES } from '../../window/limits.ts';
import { answer } from '../../window/queries/answer.ts';
import { parseReply, type Query } from '../../window/queries/query.ts';
import { Windows } from '../../window/windows.ts';
import { interrupted } from '../interrupted.ts';
import { flagOfSetting, readSettingsOf } from '../read-options.ts';
import { ProgressBar } from '../split/progress.ts';
import { wrongCall } from '../wrong-call.ts';
import { reportOf } from './report.ts';

/** A search routes nothing, so any threshold will do. The watch makes detection settle the key and the time. */
const ANY_RULE = ruleSchema.parse({ threshold: 0, watch: { above: 0 } });

function planFor(file: string, options: OptionValues): Plan {
  const read = readSettingsOf(options);
  const { mistakes } = new Formulas({ read, rule: ANY_RULE });
  if (mistakes.length > 0) throw new InvalidSettings(mistakes, 'invalid_option', flagOfSetting);
  if (options.forGroup !== undefined && read.group === undefined)
    throw wrongCall('--for-group needs the field that names the group. Give --group.');
  if (options.series !== undefined && options.incidents === undefined) throw wrongCall('--series needs --incidents.');
  statReadable(file, file);
  return planOf(checkPipeline({ name: nameOfFile(file), source: { file }, read, rule: ANY_RULE }, '.'));
}

/** The file is read once, into a cache that is removed when the command ends. */
async function ask(query: Query, plan: Plan, read: ReadSettings): Promise<Suggestion> {
  const signal = interrupted();
  const folder = mkdtempSync(join(tmpdir(), 'sidestream-tune-'));
  const bar = new ProgressBar(process.stderr);
  const onProgress = ({ share, searching }: WindowProgress) =>
    bar.show(share ?? 0, 1, searching ? 'searching' : 'reading');
  const open = (plan: Plan, read: ReadSettings) => openSource(plan, read);
  const windows = new Windows(open, { folder, maxBytes: DEFAULT_CACHE_BYTES });
  const revision = { ...plan.rule, revision: 1, id: '', author: '', note: '', time: '' };
  const history: HistorySnapshot = { plan, read, revisions: [revision], cutovers: new Map(), cursors: [] };
  try {
    return await parseReply(answer(query, windows, history, { signal, onProgress }));
  } catch (error) {
    throw signal.aborted ? new SidestreamError('fatal', 'interrupted', 'The search was stopped.') : error;
  } finally {
    bar.clear();
    rmSync(folder, { recursive: true, force: true });
  }
}

function refuseEmpty({ candidates, leftOut, outside, covered }: Suggestion, group: string | undefined, zone?: string) {
  if (candidates.length === 0)
    throw wrongCall(`The file has no reading with a value${group === undefined ? '' : ` in the group ${group}`}.`);
  if (leftOut.of > 0 || outside === 0) return;
  const [from, to] = [covered.from!, covered.to!].map((at) =>
    covered.timed ? formatZonedTime(at, zone) : `row ${at}`,
  );
  const keys = group === undefined ? '' : `, and be of a key in the group ${group}`;
  throw wrongCall(`No incident concerns these readings. One must lie between ${from} and ${to}${keys}.`);
}

export async function tune(file: string, options: OptionValues): Promise<void> {
  tuneEngine();
  const { series, falseAlarms, alarmsPerDay, direction, forGroup: group } = options;
  const plan = planFor(file, options);
  if (options.incidents !== undefined) statReadable(options.incidents, options.incidents);
  const detection = await detectSource(plan);
  if (!detection) throw wrongCall(`The file ${file} has no readings.`);
  refuseOpen(plan, detection.questions);
  const { read, notes = [] } = detection;
  console.error([`Reading ${describeRead(read)}`, ...notes.map((note) => `Note: ${note}`)].join('\n'));
  await checkOrder(plan, read, (note) => console.error(`Note: ${note}`));

  const sampleKeys = async () => (await sampleSource(plan, read)).keys;
  const incidents =
    options.incidents === undefined
      ? []
      : await readIncidents(await readFile(options.incidents), { plan, read, series, sampleKeys });
  const body = suggestSchema.parse({ all: true, incidents, falseAlarms, alarmsPerDay, direction, group });
  const suggestion = await ask({ kind: 'suggest', body }, plan, read);
  refuseEmpty(suggestion, group, read.zone);
  const yaml = ruleYamlOf({ watch: suggestion.candidates[0]!.watch });
  console.log(options.json ? JSON.stringify({ ...suggestion, yaml }) : reportOf(suggestion));
}
