import { readFile } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';
import { Document, isMap, parseDocument } from 'yaml';
import type { PipelineConfig, PipelineInput } from '../../../shared/pipeline.ts';
import type { Rule } from '../../../shared/rule.ts';
import type { NewPipeline } from '../../../shared/setup.ts';
import { SidestreamError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { readCommitPoint } from '../../state/open.ts';
import { planOf } from '../plan/resolve.ts';
import { yamlOf } from '../plan/yaml-text.ts';
import type { StoredFolder } from './folder.ts';

/** What the server, and not the page, has to say about a new pipeline. */
export type Placement = Pick<PipelineInput, 'source' | 'brokers'> & { registry?: { url: string } };

/** An ordinary pipeline file. It holds no secret, since any editor can download it. */
export function pipelineFileOf(request: NewPipeline, { source, brokers, registry }: Placement): string {
  const { name, threshold, groups, topics, where } = request;
  const read = { ...request.read, registry };
  if (topics && new Set([topics.high, topics.low, `${name}.rejected`]).size < 3) {
    const message = 'High, low and rejected records would be mixed in one topic. Give each a topic of its own.';
    throw new SidestreamError('usage', 'topic_shared', message);
  }
  const outputs = topics && {
    high: { takes: 'high', where: where?.high, main: true, to: [{ kafka: topics.high }] },
    low: { takes: 'low', where: where?.low, to: [{ kafka: topics.low }] },
  };
  const pipeline = { name, brokers, source, read, rule: { threshold, groups }, outputs } satisfies PipelineInput;
  return textOf(new Document(pipeline));
}

function withRule(yaml: string, rule: Rule): string {
  const document = parseDocument(yaml);
  document.set('rule', document.createNode(rule));
  return textOf(document);
}

const textOf = (document: Document) => yamlOf(document, (node, depth) => !isMap(node) || depth > 5);

/**
 * For a new pipeline that goes on from an earlier one "with the saved rule". The form's threshold would count as an
 * edit and replace that rule, so the file gets the rule that the earlier pipeline was given.
 */
export async function keepSavedRule(config: PipelineConfig, folder: StoredFolder, log: Log): Promise<PipelineConfig> {
  const { ruleLog, close } = await readCommitPoint(planOf(config), folder.state, log);
  await close();
  if (!ruleLog.given) return config;
  await writeFileAtomic(folder.pipelineFile, withRule(await readFile(folder.pipelineFile, 'utf8'), ruleLog.given));
  return { ...config, rule: ruleLog.given };
}
