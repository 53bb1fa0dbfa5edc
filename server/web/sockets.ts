import type { Server as HttpServer } from 'node:http';
import { Server } from 'socket.io';
import type { ClientEvents, Overview, ServerEvents } from '../../shared/protocol.ts';
import { messageOf } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import type { Pipeline } from '../runtime/pipeline.ts';
import type { StoredPipelines } from '../runtime/stored/pipelines.ts';
import type { Access } from './access.ts';
import { Frames } from './frames.ts';
import { MAX_SOCKET_MESSAGE_BYTES, MAX_SOCKETS } from './limits.ts';
import { Page } from './page.ts';
import { storedForPage } from './wording.ts';

/** How long a commit may wait to be noticed. `Frames` decides how often anything is sent. */
const POLL_MS = 5;
const OVERVIEW_MS = 250;

export type Io = Server<ClientEvents, ServerEvents>;

/** The open pages. Its timers run only while there is one. */
class OpenPages {
  /** With the name of the pipeline that each asked for. */
  private readonly pages = new Map<Page, unknown>();
  private readonly watched = new Map<Pipeline, Frames>();
  private timers: NodeJS.Timeout[] = [];

  constructor(
    private readonly io: Io,
    private readonly pipelines: Map<string, Pipeline>,
    private readonly stored: StoredPipelines,
    private readonly log: Log,
  ) {}

  add(page: Page): void {
    if (this.pages.size === 0) {
      this.timers = [
        setInterval(() => this.safely(() => this.sendFrames()), POLL_MS),
        setInterval(() => this.safely(() => this.refresh()), OVERVIEW_MS),
      ];
    }
    const watch = (name: unknown) =>
      this.safely(() => {
        this.pages.set(page, name);
        page.show(this.listings());
        page.watch(this.framesOf(name));
      });
    page.socket.on('watch', (name: unknown) => typeof name === 'string' && watch(name));
    page.socket.on('disconnect', () => this.remove(page));
    watch(page.socket.handshake.auth.pipeline);
  }

  private remove(page: Page): void {
    this.pages.delete(page);
    if (this.pages.size > 0) return;
    this.timers.forEach(clearInterval);
    this.watched.clear();
  }

  private sendFrames(): void {
    for (const frames of this.watched.values()) {
      const frame = frames.next();
      if (!frame) continue;
      const takers = [...this.pages.keys()].filter((page) => page.frames === frames && page.takes(frame.number));
      // A broadcast is encoded once. One to no room would go to everybody.
      if (takers.length > 0) this.io.to(takers.map((page) => page.socket.id)).emit('frame', frame);
    }
  }

  /** Follows pipelines as they come and go, and forgets those that nobody watches. */
  private refresh(): void {
    const listings = this.listings();
    for (const [page, name] of this.pages) {
      page.show(listings);
      const frames = this.framesOf(name);
      if (frames !== page.frames) page.watch(frames);
    }
    const inUse = new Set([...this.pages.keys()].map((page) => page.frames));
    for (const [pipeline, frames] of this.watched) if (!inUse.has(frames)) this.watched.delete(pipeline);
  }

  private framesOf(name: unknown): Frames | undefined {
    const pipeline = this.pipelines.get(name as string) ?? this.pipelines.values().next().value;
    if (!pipeline) return undefined;
    if (!this.watched.has(pipeline)) this.watched.set(pipeline, new Frames(pipeline));
    return this.watched.get(pipeline);
  }

  private listings(): Omit<Overview, 'canEdit'> {
    const pipelines = [...this.pipelines].map(([name, pipeline]) => ({
      name,
      state: pipeline.status().state,
      managed: this.stored.runs(name),
    }));
    return { pipelines, stored: this.stored.list().map(storedForPage) };
  }

  /** An exception in a timer or a socket's handler would end the process, and routing with it. */
  private safely(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.log.error(`The open pages could not be updated: ${messageOf(error)}`);
    }
  }
}

export function serveSockets(
  server: HttpServer,
  pipelines: Map<string, Pipeline>,
  stored: StoredPipelines,
  access: Access,
  log: Log,
): Io {
  const io: Io = new Server(server, {
    transports: ['websocket'],
    serveClient: false,
    maxHttpBufferSize: MAX_SOCKET_MESSAGE_BYTES,
    connectTimeout: 10_000,
    pingInterval: 10_000,
    // Express never sees these requests.
    allowRequest(request, answer) {
      try {
        access.admit(request);
      } catch (refusal) {
        return answer(messageOf(refusal), false);
      }
      if (io.engine.clientsCount < MAX_SOCKETS) return answer(null, true);
      const message = `A page was refused, because ${MAX_SOCKETS} are open. Close some, or start another instance.`;
      log.warn(message);
      answer(message, false);
    },
  });
  const pages = new OpenPages(io, pipelines, stored, log);
  io.on('connection', (socket) => pages.add(new Page(socket, access.admit(socket.request) === 'edit')));
  return io;
}
