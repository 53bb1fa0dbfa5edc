import { type Request, Router } from 'express';
import type { RevisionTotals } from '../../shared/api.ts';
import { type CorrectionList, correctionRequestSchema, resumeSchema } from '../../shared/corrections.ts';
import { type RuleDifferenceList, ruleDifferences } from '../../shared/rule-differences.ts';
import { SidestreamError } from '../base/errors.ts';
import { type Plan, sinkTopicsOf } from '../model/plan.ts';
import type { Pipeline } from '../runtime/pipeline.ts';
import { ruleYamlOf } from '../runtime/rule-yaml.ts';
import type { Access } from './access.ts';
import { whileConnected } from './request.ts';

/** What a topic is in use as, if corrections must stay out of it. */
function useOf(topic: string, plan: Plan, running: Plan[]): string | undefined {
  if (topic === plan.traits.topic) return 'the source';
  if (/^(sidestream\.|__)/.test(topic)) return "named as Sidestream's and Kafka's own topics are";
  const writer = running.find((each) => sinkTopicsOf(each).includes(topic));
  return writer && `a live output of ${writer.name}`;
}

/** Throws an error that gets 503 until the rule log has been read. */
export function newestRuleOf(pipeline: Pipeline) {
  const { revisions } = pipeline.history();
  revisions.requireAny();
  return revisions.current!;
}

/** What revisions did, corrections, and the rule as a file. Mounted at `/api/pipelines`. */
export function repairRoutes(pipelineOf: (request: Request) => Pipeline, all: Map<string, Pipeline>, access: Access) {
  return Router()
    .post('/:name/corrections', access.editors, async (request, response) => {
      const pipeline = pipelineOf(request);
      const asked = correctionRequestSchema.parse(request.body);
      const running = [...all.values()].map(({ plan }) => plan);
      const use = useOf(asked.topic, pipeline.plan, running);
      if (use) {
        const message = `Topic ${asked.topic} is ${use}. Give corrections a topic of their own.`;
        throw new SidestreamError('usage', 'topic_in_use', message);
      }
      await whileConnected(response, async (signal) => {
        response.json(await pipeline.corrections().ask(asked, signal));
      });
    })
    .get('/:name/corrections', async (request, response) => {
      const pipeline = pipelineOf(request);
      const corrections = pipeline.plan.commitsTo === 'kafka' ? await pipeline.corrections().list() : [];
      response.json({ corrections } satisfies CorrectionList);
    })
    .get('/:name/corrections/:id', async (request, response) => {
      response.json(await pipelineOf(request).corrections().status(request.params.id));
    })
    .post('/:name/corrections/:id/resume', access.editors, async (request, response) => {
      const { acceptLoss } = resumeSchema.parse(request.body);
      response.json(await pipelineOf(request).corrections().resume(String(request.params.id), acceptLoss));
    })
    .get('/:name/revisions/totals', (request, response) => {
      const pipeline = pipelineOf(request);
      const known = pipeline.totalsByRevision();
      const totals = pipeline.history().revisions.changes.map(({ revision }) => known.get(revision) ?? null);
      response.json({ totals } satisfies RevisionTotals);
    })
    .get('/:name/rule.yaml', (request, response) => {
      response.type('text/yaml').send(ruleYamlOf(newestRuleOf(pipelineOf(request))));
    })
    .get('/:name/rule/differences', (request, response) => {
      const pipeline = pipelineOf(request);
      response.json(ruleDifferences(pipeline.plan.rule, newestRuleOf(pipeline)) satisfies RuleDifferenceList);
    });
}
