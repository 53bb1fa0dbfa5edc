import { z } from 'zod';
import { acknowledgeSchema, muteSchema } from '../../shared/alarms.ts';
import { demoActionSchema, ruleChangeSchema } from '../../shared/api.ts';
import { correctionRequestSchema, resumeSchema } from '../../shared/corrections.ts';
import { newPipelineSchema, sampleRequestSchema, startChoiceSchema } from '../../shared/setup.ts';
import { incidentChangesSchema, incidentsSchema } from '../../shared/tuning.ts';
import { QUERY_SCHEMAS, type QueryKind } from '../window/queries/query.ts';

type Operation = [method: string, path: string, summary: string, body?: z.ZodType];

const PIPELINE = '/api/pipelines/{name}';
const STORED = '/api/setup/pipelines/{name}';
const QUERIES: Record<QueryKind, string> = {
  preview: 'How a draft rule would split a window',
  totals: 'How many readings of a window were sent to each band',
  distribution: 'The histogram and percentiles of a window',
  'moved-keys': 'The keys of which a draft rule would move the most readings',
  groups: 'The groups in a window, with their counts',
  'key-thresholds': "Each key's own percentile as a threshold",
  chart: "A window's series, on the readings' own time",
  density: "How many of a window's readings lie in each cell of a grid of time and value",
  'keys-at': 'The keys with a reading in a box of time and value',
  pace: 'The usual time between two readings of a key',
  keys: 'A page of the keys in a window',
  tiles: 'The keys of a window by group, each with its state now',
  trends: 'What watches test, as a line for each of some keys',
  score: 'The incidents that one watch catches in a window, its false alarms and its delay',
  suggest: 'Watches that catch the incidents in a window, or raise a given number of alarms',
  rejected: 'A page of the rejected records in a window',
  episodes: 'The episodes in a window',
  'episodes.csv': 'The episodes in a window, as CSV',
  'readings.csv': "One band's readings in a window, as CSV",
  'differences.csv': 'The readings that a draft sends to another band than they were sent to, as CSV',
};
const OPERATIONS: Operation[] = [
  ['get', '/api/pipelines', 'Every running pipeline'],
  ['get', PIPELINE, 'State, rule, totals and lag'],
  ['put', `${PIPELINE}/rule`, 'Make a new revision; 409 with the current rule if basedOn is stale', ruleChangeSchema],
  ['post', `${PIPELINE}/changes/{id}/settle`, 'The revision that a change made, or null if it now never will'],
  [
    'get',
    `${PIPELINE}/revisions`,
    'Every revision with its cut-overs and totals, oldest first; ?after=N leaves out the first N',
  ],
  ['get', `${PIPELINE}/fields`, 'The fields that a watch can name, from a sample of the source'],
  ...(Object.keys(QUERIES) as QueryKind[]).map(
    (kind): Operation => ['post', `${PIPELINE}/${kind}`, QUERIES[kind], QUERY_SCHEMAS[kind]],
  ),
  ['get', `${PIPELINE}/readings.csv`, 'As its POST, with the JSON in ?body=, for a link'],
  ['get', `${PIPELINE}/episodes.csv`, 'As its POST, with the JSON in ?body=, for a link'],
  ['get', `${PIPELINE}/differences.csv`, 'As its POST, with the JSON in ?body=, for a link'],
  ['post', `${PIPELINE}/corrections`, 'Write the differences to a topic, exactly once', correctionRequestSchema],
  ['get', `${PIPELINE}/corrections`, 'Every correction that was asked for, oldest first'],
  ['get', `${PIPELINE}/corrections/{id}`, 'How far a correction has got'],
  ['post', `${PIPELINE}/corrections/{id}/resume`, 'Go on with a correction that has failed', resumeSchema],
  ['get', `${PIPELINE}/revisions/totals`, 'What each revision has sent to each band, oldest first'],
  ['get', `${PIPELINE}/rule.yaml`, 'The newest revision, as a pipeline file has it'],
  ['get', `${PIPELINE}/rule/differences`, 'Where the newest revision differs from the rule given at the start'],
  ['get', `${PIPELINE}/progress/{ticket}`, 'How much of a window has been read'],
  ['get', `${PIPELINE}/incidents`, 'The saved incidents: times when something really was wrong'],
  ['put', `${PIPELINE}/incidents`, 'Replace the saved incidents', incidentsSchema],
  ['patch', `${PIPELINE}/incidents`, 'Add and remove incidents, and keep the others', incidentChangesSchema],
  [
    'post',
    `${PIPELINE}/incidents/read`,
    'The incidents in the CSV or JSON file that is the body; ?series= picks a list',
  ],
  [
    'get',
    `${PIPELINE}/alarms`,
    'The open alarms, the most urgent first; ?take=N gives only the first N, and ?search=TEXT those whose key, group or watch contains it',
  ],
  ['post', `${PIPELINE}/alarms/{id}/acknowledge`, 'Acknowledge an open alarm', acknowledgeSchema],
  ['delete', `${PIPELINE}/alarms/{id}/acknowledge`, 'Take an acknowledgement back'],
  ['post', `${PIPELINE}/alarms/{id}/retire`, "Take a silent alarm's key out of service", acknowledgeSchema],
  ['get', `${PIPELINE}/mutes`, 'The mutes that have not ended'],
  ['post', `${PIPELINE}/mutes`, 'Mute the alarms that match all that is given', muteSchema],
  ['delete', `${PIPELINE}/mutes/{id}`, 'End a mute'],
  ['post', `${PIPELINE}/outputs/{output}/test`, 'Send a test message, and tell how each receiver answered'],
  ['post', `${PIPELINE}/demo`, "Set a watched generator's speed, or inject a spike or a bad record", demoActionSchema],
  ['post', `${PIPELINE}/demo/crash`, 'Kill a worker of the Kafka demo, and compare its topics afterwards'],
  ['get', '/api/setup', 'The cluster, the upload limit and the pipelines that were made in the page'],
  ['get', '/api/setup/topics', "The cluster's topics"],
  ['post', '/api/setup/uploads', 'Store the body as a file, called what ?name= says'],
  ['post', '/api/setup/sample', 'How a topic or an upload would be read', sampleRequestSchema],
  ['post', '/api/setup/pipelines', 'Store a new pipeline and start it', newPipelineSchema],
  ['get', STORED, "A stored pipeline's YAML"],
  ['get', `${STORED}/upload`, 'The file that was uploaded for a stored pipeline'],
  ['post', `${STORED}/start`, 'Start a stored pipeline, unless it is running', startChoiceSchema],
  ['post', `${STORED}/stop`, 'Stop a stored pipeline until it is started again'],
  ['delete', STORED, 'Remove a stored pipeline with its upload and local state'],
  ['get', '/healthz', 'The process is alive'],
  ['get', '/readyz', 'Every pipeline is making progress or idle; otherwise 503'],
  ['get', '/metrics', 'Prometheus metrics'],
];

const choicesSchema = z
  .partialRecord(z.enum(['name', 'resume', 'reset']), z.string())
  .describe('The ways to start a pipeline that are open, each with what it would do');
const errorSchema = z.object({
  error: z.object({ code: z.string(), message: z.string(), choices: choicesSchema.optional() }),
});

const contentOf = (schema: z.ZodType) => ({ 'application/json': { schema: z.toJSONSchema(schema, { io: 'input' }) } });

/** Request bodies are described by the very schemas that check them. */
export function describeApi(): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [method, path, summary, body] of OPERATIONS) {
    const names = path.match(/(?<=\{)\w+/g) ?? [];
    paths[path] ??= {};
    paths[path][method] = {
      summary,
      parameters: names.map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } })),
      requestBody: body && { required: body !== startChoiceSchema, content: contentOf(body) },
      responses: { '2XX': { description: 'Success' }, default: { $ref: '#/components/responses/error' } },
    };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Sidestream', version: '1' },
    servers: [{ url: '..' }],
    security: [{}, { token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: { error: { description: 'The message says what to do', content: contentOf(errorSchema) } },
    },
  };
}
