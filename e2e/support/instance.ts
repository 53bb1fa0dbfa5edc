import type { PipelineReply, RuleChange } from '../../shared/api.ts';
import type { PublishedRevision, Revision } from '../../shared/rule.ts';
import type { Child, Ending } from './child.ts';
import { waitFor } from './wait-for.ts';

const ADDRESS = /(?<=Dashboard: )\S+(?=\s)/;

/** The built command with its dashboard, used only as a user can. Without a name, calls go to its first pipeline. */
export class Instance {
  /** As printed, so with the token if one was generated. */
  url = '';
  child!: Child;
  /** Sent with each call. Set it where the command was given a token. */
  token: string | undefined;

  constructor(private readonly launch: (port: string) => Child) {}

  get stdout(): string {
    return this.child.stdout;
  }

  get stderr(): string {
    return this.child.stderr;
  }

  get ended(): Promise<Ending> {
    return this.child.ended;
  }

  /** Starts it, after `kill -9` if it still runs, with the same arguments, state folder and port. */
  async restart(): Promise<this> {
    await this.child?.kill();
    this.child = this.launch(this.url ? new URL(this.url).port : '0');
    await waitFor(() => ADDRESS.test(this.stdout + this.stderr) || !this.child.isRunning);
    this.url = ADDRESS.exec(this.stdout + this.stderr)?.[0] ?? '';
    if (!this.url) throw new Error(`sidestream ended without printing its address:\n${this.stderr}`);
    this.token = new URL(this.url).searchParams.get('token') ?? this.token;
    return this;
  }

  /** SIGTERM */
  stop(): Promise<Ending> {
    return this.child.stop();
  }

  /** `kill -9` */
  kill(): Promise<Ending> {
    return this.child.kill();
  }

  /** Gives refusals too. */
  async request(method: string, path: string, body?: unknown) {
    const headers: Record<string, string> = this.token ? { authorization: `Bearer ${this.token}` } : {};
    const reply = await fetch(new URL(path, this.url), { method, headers, body: JSON.stringify(body) });
    const isJson = reply.headers.get('content-type')?.includes('json');
    return { status: reply.status, body: await (isJson ? reply.json() : reply.text()) };
  }

  /** A call under `/api/pipelines/NAME/` that must succeed. */
  async call(method: string, path: string, body?: unknown, name?: string) {
    const pipeline = name ?? (await this.request('GET', '/api/pipelines')).body[0]?.name;
    const reply = await this.request(method, `/api/pipelines/${pipeline}/${path}`, body);
    if (reply.status >= 400) throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  status(name?: string): Promise<PipelineReply> {
    return this.call('GET', '', undefined, name);
  }

  revisions(name?: string): Promise<PublishedRevision[]> {
    return this.call('GET', 'revisions', undefined, name);
  }

  waitFor(accept: (status: PipelineReply) => unknown, name?: string): Promise<PipelineReply> {
    return waitFor(() => this.status(name), accept);
  }

  /** Based on the current revision, unless the change says otherwise. */
  async putRule(change: Partial<RuleChange>, name?: string): Promise<Revision> {
    const { rule } = await this.waitFor((status) => status.rule, name);
    return this.call('PUT', 'rule', { basedOn: rule!.revision, ...change }, name);
  }
}
