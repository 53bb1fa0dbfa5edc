import { createReadStream, fstatSync, type Stats } from 'node:fs';
import type { OptionValues } from 'commander';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { type Rule, ruleSchema } from '../../../shared/rule.ts';
import { parseSettings, SidestreamError } from '../../base/errors.ts';
import { tuneEngine } from '../../base/thread.ts';
import { refuseBinaryFormat, sampleOf } from '../../connectors/file/rows.ts';
import { openStreamText, openText, statReadable, type Text } from '../../connectors/file/text.ts';
import { detectFrom } from '../../detect/detect.ts';
import { type Detection, propose } from '../../detect/propose.ts';
import { flagAt, readSettingsOf, ruleInputOf } from '../read-options.ts';
import { BandFiles } from './files.ts';
import { preview } from './preview.ts';
import { ProgressBar } from './progress.ts';
import { LEAST_SHARED_BYTES, splitSections, startSectionThreads } from './sections.ts';
import { Splitter } from './splitter.ts';

const STANDARD_INPUT = '-';

function ruleOf(options: OptionValues): Rule {
  const input = ruleInputOf(options);
  if (input.threshold === undefined) {
    throw new SidestreamError('usage', 'threshold_missing', 'Say where to split, such as --threshold 30.');
  }
  return parseSettings(ruleSchema, input, 'invalid_rule', flagAt);
}

async function openInput(file: string, encoding: string | undefined): Promise<{ text: Text; stats: Stats }> {
  if (file === STANDARD_INPUT) {
    const stats = fstatSync(0);
    if (stats.isDirectory()) throw new SidestreamError('usage', 'file_is_folder', 'Standard input is a folder.');
    return { text: openStreamText(process.stdin, encoding), stats };
  }
  const stats = statReadable(file, file);
  return {
    text: await (stats.isFile() ? openText(file, encoding) : openStreamText(createReadStream(file), encoding)),
    stats,
  };
}

async function detectRead(text: Text, given: ReadSettings): Promise<ReadSettings> {
  refuseBinaryFormat(given);
  let top = await sampleOf(text);
  let proposal = await propose(top, given, true);
  let detection: Detection | undefined = proposal;
  if (proposal.records === 0 || proposal.problem) {
    const sampler = async (bytes: number) => {
      top = await sampleOf(text, bytes);
      return top;
    };
    // Routing needs neither key nor time, so what is wrong only with those does not stop it.
    detection = await detectFrom(sampler, { key: null, time: null, ...given }, true);
    proposal = await propose(top, given, true);
  }
  // With no reading to go by, a lone header or an empty array must still be told from rows to reject.
  if (!detection) {
    const layout = (await propose(top, given, false)).read;
    return { ...layout, value: given.value ?? 1, key: null, time: null };
  }
  for (const line of await preview(top, proposal, detection)) console.error(line);
  return { ...detection.read, key: null, time: null };
}

export async function split(file: string, options: OptionValues): Promise<void> {
  tuneEngine();
  const rule = ruleOf(options);
  const given = readSettingsOf(options);
  const { text, stats } = await openInput(file, given.encoding);
  const progress = new ProgressBar(process.stderr);
  // Each thread would make its own copy of a text that had to be converted.
  const isShared = file !== STANDARD_INPUT && stats.size >= LEAST_SHARED_BYTES && text.size() === stats.size;
  const threads = isShared ? startSectionThreads() : [];
  let splitter: Splitter;
  let files: BandFiles | undefined;
  try {
    const read = await detectRead(text, given);
    splitter = await Splitter.open(text, read, rule);
    const showProgress = () => progress.show(splitter.next, text.size());

    const firstBatch = await splitter.step();
    const input = {
      file,
      stats,
      isJson: read.format === 'json',
      format: read.format,
      header: splitter.rows.header,
      firstBatch,
    };
    if (options.out !== undefined) files = await BandFiles.open(options.out, rule.bands, input);
    const writer = files?.writer;
    writer?.add(firstBatch);

    if (isShared) {
      await writer?.flush();
      await splitSections(splitter, threads, { file, read, rule, targets: writer?.targets }, showProgress);
    }
    while (!splitter.sawEnd) {
      await writer?.send();
      const { header } = splitter.rows;
      const batch = await splitter.step();
      // Rows keep their bytes, so those with their columns in other places need their own header.
      if (splitter.rows.header !== header) writer?.addHeader(splitter.rows.header);
      writer?.add(batch);
      showProgress();
    }
  } finally {
    progress.clear();
    text.close();
    await Promise.all(threads.map(({ worker }) => worker.terminate()));
    await files?.close();
  }
  const { tally } = splitter;
  for (const line of tally.explainRejects()) console.error(line);
  console.log(options.json ? JSON.stringify(tally.totals()) : await tally.table(files?.paths));
}
