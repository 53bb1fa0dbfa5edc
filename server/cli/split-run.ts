import { createReadStream, fstatSync, type Stats } from 'node:fs';
import type { OptionValues } from 'commander';
import type { ReadSettings } from '../../shared/read.ts';
import { type Rule, ruleSchema } from '../../shared/rule.ts';
import { Batch } from '../core/batch.ts';
import { SidestreamError } from '../core/errors.ts';
import { KeyTable } from '../core/key-table.ts';
import { CompiledRule, route } from '../core/route.ts';
import { tuneEngine } from '../core/tune-engine.ts';
import { describeRead, propose } from '../formats/detect.ts';
import { detectText } from '../sources/file.ts';
import { FileRows, sampleOf } from '../sources/file-rows.ts';
import { openStreamText } from '../sources/file-stream.ts';
import { openText, statReadable, type Text } from '../sources/file-text.ts';
import { readSettingsOf, ruleInputOf } from './read-options.ts';
import { BandFiles } from './split-files.ts';
import { Progress } from './split-progress.ts';
import { Tally } from './split-tally.ts';

const STANDARD_INPUT = '-';

function ruleOf(options: OptionValues): Rule {
  const input = ruleInputOf(options);
  if (input.threshold === undefined) {
    throw new SidestreamError('usage', 'threshold_missing', 'Say where to split, such as --threshold 30.');
  }
  const { data, error } = ruleSchema.safeParse(input);
  if (data) return data;
  const { path, message } = error.issues[0]!;
  throw new SidestreamError('usage', 'invalid_rule', `--${String(path[0])}: ${message}.`);
}

async function openInput(file: string, encoding: string | undefined): Promise<{ text: Text; stats: Stats }> {
  if (file === STANDARD_INPUT) {
    const stats = fstatSync(0);
    if (stats.isDirectory()) throw new SidestreamError('usage', 'file_is_folder', 'Standard input is a folder.');
    return { text: await openStreamText(process.stdin, encoding), stats };
  }
  const stats = statReadable(file, file);
  return {
    text: await (stats.isFile() ? openText(file, encoding) : openStreamText(createReadStream(file), encoding)),
    stats,
  };
}

async function detectRead(text: Text, given: ReadSettings): Promise<ReadSettings> {
  // Routing needs neither key nor time, so they are not looked for, and not read.
  const detection = await detectText(text, { key: null, time: null, ...given }, true);
  for (const note of detection?.notes ?? []) console.error(`Note: ${note}`);
  if (!detection) {
    // With no reading to go by, a lone header or an empty array must still be told from rows to reject.
    const layout = (await propose(await sampleOf(text), given, false)).read;
    return { ...layout, value: given.value ?? 1, key: null, time: null };
  }
  const read = { ...detection.read, key: null, time: null };
  console.error(`Reading ${describeRead(read)}`);
  return read;
}

export async function split(file: string, options: OptionValues): Promise<void> {
  tuneEngine();
  const rule = new CompiledRule(ruleOf(options), new KeyTable());
  const given = readSettingsOf(options);
  const { text, stats } = await openInput(file, given.encoding);
  const tally = new Tally(rule.rule.bands);
  const progress = new Progress(process.stderr);
  let files: BandFiles | undefined;
  try {
    const read = await detectRead(text, given);
    const rows = new FileRows(read, false);
    await rows.readTop(text);
    const batch = new Batch();
    for (let sawEnd = false; !sawEnd; ) {
      sawEnd = await rows.fill(batch, text, batch.next);
      route(batch, rule);
      tally.add(batch);
      if (options.out !== undefined) {
        const input = { file, stats, isJson: read.format === 'json', header: rows.header, firstBatch: batch };
        files ??= await BandFiles.open(options.out, rule.rule.bands, input);
        await files.write(batch);
      }
      progress.show(batch.next, batch.sourceEnd);
    }
  } finally {
    progress.clear();
    text.close();
    await files?.close();
  }
  for (const line of tally.explainRejects()) console.error(line);
  console.log(options.json ? JSON.stringify(tally.totals()) : await tally.table(files?.paths));
}
