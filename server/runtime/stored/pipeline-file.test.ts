import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderWith } from '../../base/folder.rig.ts';
import { loadPipelineFile } from '../plan/load.ts';
import { pipelineFileOf } from './pipeline-file.ts';

const PIECES = ['$', '{', '}', 'HOME', ':-', "'", '"', '\\', '\n', ' ', ': ', ' #', ', ', '<<', '007', 'constructor'];
const VARIABLE = ['$', '{HOME}'].join('');
const texts = fc.array(fc.constantFrom(...PIECES, VARIABLE), { maxLength: 6 }).map((pieces) => pieces.join(''));

test('whatever was typed is loaded as that text, and never as a variable', async () => {
  const property = fc.asyncProperty(texts, async (text) => {
    const expression = `id == ${JSON.stringify(text)} ? 1 : 'it'`;
    const read = { unit: text.slice(0, 20), columns: ['id', `c${text}`], group: 'id', compute: { mark: expression } };
    const request = { name: 'mine', read, threshold: 1, groups: { [text]: 2 }, topics: { high: 'h', low: 'l' } };
    const placement = { source: { kafka: 'in' }, brokers: ['127.0.0.1:9092'] };
    const yaml = pipelineFileOf({ ...request, where: { low: expression } }, placement);
    const config = await loadPipelineFile(folderWith({ 'mine.yaml': yaml })('mine.yaml'));
    expect([config.read, config.rule.groups, config.outputs.low.where]).toEqual([read, request.groups, expression]);
  });
  await fc.assert(property, { examples: [[VARIABLE], ['<<'], ['']] });
});
