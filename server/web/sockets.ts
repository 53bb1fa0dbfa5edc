import type { Server as HttpServer } from 'node:http';
import { Server, type Socket } from 'socket.io';
import type { ClientEvents, Overview, ServerEvents } from '../../shared/protocol.ts';
import { messageOf } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import type { Pipeline } from '../runtime/pipeline.ts';
import type { StoredPipelines } from '../runtime/stored/pipelines.ts';
import type { Access } from './access.ts';
import { Frames } from './frames.ts';
import {
  MAX_QUEUED_PACKETS,
  MAX_SOCKET_MESSAGE_BYTES,
  MAX_SOCKET_MESSAGES_A_SECOND,
  MAX_SOCKETS,
  MAX_UNDRAWN_FRAMES,
} from './limits.ts';
import { storedForPage } from './wording.ts';

type PageSocket = Socket<ClientEvents, ServerEvents>;

/** One open page: what it watches, and whether it keeps up. */
export class Page {
  frames: Frames | undefined;
  private lastSent = 0;
  private lastDrawn = 0;
  /** A script may listen without acknowledging. Then only the length of its queue limits what it is sent. */
  private acknowledges = false;
  private shownOverview = '';

  constructor(
    readonly socket: PageSocket,
    private readonly canEdit: boolean,
  ) {
    socket.on('drawn', (number: unknown) => this.drawn(number));
    this.evictWhenStalled();
    this.evictWhenFlooding();
  }

  show(listings: Omit<Overview, 'canEdit'>): void {
    const text = JSON.stringify(listings);
    if (text !== this.shownOverview) this.socket.emit('overview', { ...listings, canEdit: this.canEdit });
    this.shownOverview = text;
  }

  watch(frames: Frames | undefined): void {
    this.frames = frames;
    if (!frames) return;
    this.lastSent = this.lastDrawn = frames.number;
    this.socket.emit('snapshot', frames.snapshot());
  }

  /** Whether to send the page this frame. Once it has missed one, only a snapshot can bring it back. */
  takes(number: number): boolean {
    const isBehind = this.acknowledges && this.lastSent - this.lastDrawn >= MAX_UNDRAWN_FRAMES;
    if (isBehind || number !== this.lastSent + 1) return false;
    this.lastSent = number;
    return true;
  }

  private drawn(number: unknown): void {
    if (typeof number !== 'number' || number < this.lastDrawn || number > this.lastSent) return;
    this.acknowledges = true;
    this.lastDrawn = number;
    if (number === this.lastSent && number !== this.frames?.number) this.watch(this.frames);
  }

  private evictWhenStalled(): void {
    let queued = 0;
    this.socket.conn.on('flush', () => {
      queued = 0;
    });
    this.socket.conn.on('packetCreate', () => {
      if (++queued > MAX_QUEUED_PACKETS) this.evict();
    });
  }

  private evictWhenFlooding(): void {
    let count = 0;
    let since = performance.now();
    this.socket.conn.on('packet', () => {
      if (performance.now() - since >= 1000) [count, since] = [0, performance.now()];
      if (++count > MAX_SOCKET_MESSAGES_A_SECOND) this.evict();
    });
  }

  /** Socket.IO's own ways to close wait for the peer, and hold the queue meanwhile. */
  private evict(): void {
    this.frames = undefined;
    this.socket.request.socket.destroy();
  }
}

/** How long a commit may wait to be noticed. `Frames` decides how often anything is sent. */
const POLL_MS = 5;
const OVERVIEW_MS = 250;

type Io = Server<ClientEvents, ServerEvents>;

/** What a page asked for, as it arrived. */
interface Wanted {
  pipeline?: unknown;
  group?: unknown;
}

/** The open pages. Its timers run only while there is one. */
class OpenPages {
  private readonly pages = new Map<Page, Wanted>();
  private watched: Frames[] = [];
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
    const watch = (wanted: Wanted) =>
      this.safely(() => {
        this.pages.set(page, wanted);
        page.show(this.listings());
        page.watch(this.framesOf(wanted));
      });
    page.socket.on('watch', (pipeline: unknown, group) => typeof pipeline === 'string' && watch({ pipeline, group }));
    page.socket.on('disconnect', () => this.remove(page));
    watch(page.socket.handshake.auth);
  }

  private remove(page: Page): void {
    this.pages.delete(page);
    if (this.pages.size > 0) return;
    this.timers.forEach(clearInterval);
    this.watched = [];
  }

  private sendFrames(): void {
    for (const frames of this.watched) {
      const frame = frames.next();
      if (!frame) continue;
      const takers = [...this.pages.keys()].filter((page) => page.frames === frames && page.takes(frame.number));
      // A broadcast is encoded once. With an empty list of rooms it would go to every page.
      if (takers.length > 0) this.io.to(takers.map((page) => page.socket.id)).emit('frame', frame);
    }
  }

  /** Follows pipelines as they come and go, and forgets those that nobody watches. */
  private refresh(): void {
    const listings = this.listings();
    for (const [page, wanted] of this.pages) {
      page.show(listings);
      const frames = this.framesOf(wanted);
      if (frames !== page.frames) page.watch(frames);
    }
    const inUse = new Set([...this.pages.keys()].map((page) => page.frames));
    this.watched = this.watched.filter((frames) => inUse.has(frames));
  }

  private framesOf(wanted: Wanted): Frames | undefined {
    const pipeline = this.pipelines.get(wanted.pipeline as string) ?? this.pipelines.values().next().value;
    if (!pipeline) return undefined;
    const group = typeof wanted.group === 'string' && pipeline.plan.read.group ? wanted.group : undefined;
    const known = this.watched.find((frames) => frames.pipeline === pipeline && frames.group === group);
    if (!known) this.watched.push(new Frames(pipeline, group));
    return known ?? this.watched.at(-1);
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
