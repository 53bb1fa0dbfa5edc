import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { Router } from 'express';
import type { Connection } from '../../../shared/connection.ts';
import type { PipelineConfig } from '../../../shared/pipeline.ts';
import { KAFKA_KEY } from '../../../shared/read-defaults.ts';
import type { ReadSettings, RegistrySettings } from '../../../shared/read-settings.ts';
import {
  isInternalTopic,
  type NewPipeline,
  newPipelineSchema,
  removalQuerySchema,
  type Sample,
  type SampleRequest,
  type Setup,
  sampleRequestSchema,
  startChoiceSchema,
} from '../../../shared/setup.ts';
import { InvalidSettings, type Mistake, SidestreamError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { connectionOf } from '../../model/plan.ts';
import type { Pipeline } from '../../runtime/pipeline.ts';
import { checkPipeline } from '../../runtime/plan/check.ts';
import { completeConnection, defaultBrokers } from '../../runtime/plan/environment.ts';
import { type NewFiles, sourcePathOf } from '../../runtime/stored/folder.ts';
import type { Placement } from '../../runtime/stored/pipeline-file.ts';
import { StoredPipelines } from '../../runtime/stored/pipelines.ts';
import { MAX_SAMPLES_AT_ONCE } from '../limits.ts';
import type { WizardOptions } from '../options.ts';
import { readJson } from '../request.ts';
import { storedForPage } from '../wording.ts';
import { expressionAt } from './expressions.ts';
import { MAX_UPLOAD_BYTES, Uploads } from './uploads.ts';

/** A name that goes into a downloaded pipeline file must hold no folder, variable or line break. */
const PORTABLE_FILE_NAME = /^[^/\\$\p{C}\p{Zl}\p{Zp}]+$/u;

/** Names the field of the request, since whoever sent it has not seen the file that was made from it. */
function inRequest({ path, message }: Mistake): Mistake {
  const [setting, output] = path;
  const expression = expressionAt(path);
  if (expression) return { path: expression, message };
  if (setting === 'rule') return { path: path.slice(1), message };
  if (setting !== 'outputs' || output === undefined) return { path, message };
  if (output !== 'rejected') return { path: ['topics', output], message };
  return { path: ['name'], message: 'Rejected records would go to the source topic. Choose another name' };
}

/** Without a login or a query, which may be secrets. */
function addressOf({ url }: RegistrySettings): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/\/+$/, '');
}

const mayNeedRegistry = ({ format = 'avro', key }: ReadSettings) =>
  format === 'avro' || format === 'protobuf' || key === KAFKA_KEY;

/** The server's side of "New pipeline". Its heavier parts are loaded when somebody first uses them. */
export class Wizard {
  readonly uploads: Uploads;
  readonly stored: StoredPipelines;
  /** Of the pipelines that the command was given. */
  private readonly connections: Connection[];
  private readonly registries: { registry: RegistrySettings; brokers: string[] | undefined }[];
  private sampling = 0;

  constructor(
    pipelines: Map<string, Pipeline>,
    private readonly options: WizardOptions,
    log: Log,
  ) {
    this.connections = [...pipelines.values()].flatMap(({ plan }) => (plan.brokers ? [connectionOf(plan)] : []));
    this.registries = [...pipelines.values()].flatMap(({ plan: { read, brokers } }) =>
      read.registry ? { registry: read.registry, brokers } : [],
    );
    // No pipeline's own folder can have an @ in its name.
    this.uploads = new Uploads(resolve(options.state, '@uploads'));
    this.stored = new StoredPipelines(
      resolve(options.state, '@pipelines'),
      pipelines,
      (config) => this.withLogins(config),
      log,
      options,
    );
  }

  describe(): Setup {
    return {
      brokers: this.brokers() ?? [],
      maxUploadBytes: MAX_UPLOAD_BYTES,
      stored: this.stored.list().map(storedForPage),
    };
  }

  async topics(): Promise<string[]> {
    const { withCluster } = await import('../../kafka/cluster.ts');
    const connection = { brokers: this.requireBrokers() };
    completeConnection(connection);
    const names = await withCluster(this.withBrokerLogin(connection), (cluster) => cluster.topicNames());
    return names.filter((name) => !isInternalTopic(name));
  }

  async sample(request: SampleRequest): Promise<Sample> {
    const { source } = request;
    if (this.sampling >= MAX_SAMPLES_AT_ONCE) {
      throw new SidestreamError('busy', 'samples_busy', 'Other samples are being read. Try again in a moment.');
    }
    this.sampling++;
    try {
      const placement =
        'topic' in source
          ? { source: { kafka: source.topic }, brokers: this.requireBrokers() }
          : { source: { file: await this.uploads.pathOf(source.upload) } };
      const { takeSample } = await import('./sample.ts');
      const registry = 'topic' in source ? this.registry() : undefined;
      return await takeSample(request, ({ read, ...settings }) =>
        this.withLogins(checkPipeline({ name: 'sample', ...settings, read: { ...read, registry }, ...placement }, '.')),
      );
    } finally {
      this.sampling--;
    }
  }

  async create(request: NewPipeline): Promise<void> {
    const { id = randomUUID(), name, source, speed, topics, fileName, resume, reset } = request;
    const { pipelineFileOf } = await import('../../runtime/stored/pipeline-file.ts');
    if (speed && 'topic' in source) {
      throw new SidestreamError('usage', 'invalid_request', 'Only a file can be replayed. Leave out speed.');
    }
    const usesKafka = topics !== undefined || 'topic' in source;
    const usesDemoKafka = usesKafka && this.options.demoBrokers !== undefined;
    const brokers = usesKafka && !usesDemoKafka ? this.requireBrokers() : undefined;
    const registry = 'topic' in source && mayNeedRegistry(request.read) ? this.registry() : undefined;
    const files = (read: Placement['source']) => ({
      yaml: pipelineFileOf(request, { source: read, brokers, registry }),
      usesDemoKafka,
    });
    const prepare = async (): Promise<NewFiles> => {
      if ('topic' in source) return files({ kafka: source.topic });
      const path = await this.uploads.pathOf(source.upload);
      const upload = { path, name: fileName && PORTABLE_FILE_NAME.test(fileName) ? fileName : undefined };
      return { ...files({ file: sourcePathOf(path), speed }), upload };
    };
    await this.stored.create(name, id, prepare, { resume, reset }).catch((error: unknown) => {
      throw error instanceof InvalidSettings ? new InvalidSettings(error.mistakes.map(inRequest)) : error;
    });
  }

  private brokers(): string[] | undefined {
    return (
      this.options.brokers ?? this.connections[0]?.brokers ?? (process.env.KAFKA_BROKERS ? defaultBrokers() : undefined)
    );
  }

  private requireBrokers(): string[] {
    const brokers = this.brokers();
    if (brokers) return brokers;
    const message = 'No Kafka cluster is configured. Start Sidestream with the address of its brokers.';
    throw new SidestreamError('usage', 'no_cluster', message);
  }

  /** The first that the command was given, unless that is for another cluster, whose schemas have other numbers. */
  private registry(): { url: string } | undefined {
    const known = this.registries.find(({ brokers }) => !brokers || brokers.join() === this.brokers()?.join());
    return known && { url: addressOf(known.registry) };
  }

  /** Adds the logins of the brokers and the registry. Each goes only to the address that it was given for. */
  private withLogins(config: PipelineConfig): PipelineConfig {
    const own = config.read.registry;
    const isBare = own && Object.keys(own).length === 1;
    const known = isBare ? this.registries.find(({ registry }) => addressOf(registry) === own.url) : undefined;
    return this.withBrokerLogin(known ? { ...config, read: { ...config.read, registry: known.registry } } : config);
  }

  private withBrokerLogin<Settings extends Pick<PipelineConfig, keyof Connection>>(settings: Settings): Settings {
    const known = this.connections.find(({ brokers }) => brokers.join() === settings.brokers?.join());
    return { ...settings, tls: settings.tls ?? known?.tls, sasl: settings.sasl ?? known?.sasl };
  }
}

/** Mounted at `/api/setup`. Each change answers with the `Setup` that results. */
export function setupRoutes(wizard: Wizard): Router {
  const { uploads, stored } = wizard;
  return Router()
    .post('/uploads', async (request, response) => {
      response.status(201).json({ upload: await uploads.receive(request, String(request.query.name ?? '')) });
    })
    .use(readJson)
    .get('/', (_request, response) => response.json(wizard.describe()))
    .get('/topics', async (_request, response) => response.json(await wizard.topics()))
    .post('/sample', async ({ body }, response) => response.json(await wizard.sample(sampleRequestSchema.parse(body))))
    .post('/pipelines', async ({ body }, response) => {
      await wizard.create(newPipelineSchema.parse(body));
      response.status(201).json(wizard.describe());
    })
    .get('/pipelines/:name', async ({ params }, response) => response.json(await stored.find(params.name).read()))
    .get('/pipelines/:name/upload', async ({ params }, response) => {
      const folder = stored.find(params.name);
      const [{ upload }, path] = await Promise.all([folder.read(), folder.uploadPath()]);
      if (!upload || !path) throw new SidestreamError('missing', 'upload_missing', `${params.name} reads no upload.`);
      // The state folder's own name begins with a dot.
      response.download(path, upload, { dotfiles: 'allow', cacheControl: false });
    })
    .post('/pipelines/:name/start', async ({ params, body }, response) => {
      await stored.start(params.name, startChoiceSchema.parse(body));
      response.json(wizard.describe());
    })
    .post('/pipelines/:name/stop', async ({ params }, response) => {
      await stored.stop(params.name);
      response.json(wizard.describe());
    })
    .delete('/pipelines/:name', async ({ params, query }, response) => {
      await stored.remove(params.name, removalQuerySchema.parse(query).id);
      response.json(wizard.describe());
    });
}
