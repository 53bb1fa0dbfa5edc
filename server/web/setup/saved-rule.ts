import { readFile } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';
import type { PipelineConfig } from '../../../shared/pipeline.ts';
import type { Log } from '../../core/log.ts';
import { openCommitPoint } from '../../pipeline/commit-point.ts';
import { withRule } from './pipeline-file.ts';
import type { StoredFolder } from './stored-folder.ts';

/**
 * For a new pipeline that goes on from an earlier one "with the saved rule". The form's threshold would count as an
 * edit and replace that rule, so the file gets the rule that the earlier pipeline was given.
 */
export async function keepSavedRule(config: PipelineConfig, folder: StoredFolder, log: Log): Promise<PipelineConfig> {
  const opening = { folder: folder.state, partitions: 1, isReadOnly: true, log, signal: new AbortController().signal };
  const { ruleLog } = await openCommitPoint(config, opening);
  await ruleLog.close();
  if (!ruleLog.given) return config;
  await writeFileAtomic(folder.pipelineFile, withRule(await readFile(folder.pipelineFile, 'utf8'), ruleLog.given));
  return { ...config, rule: ruleLog.given };
}
