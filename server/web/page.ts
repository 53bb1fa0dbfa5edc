import type { Socket } from 'socket.io';
import type { ClientEvents, Overview, ServerEvents } from '../../shared/protocol.ts';
import type { Frames } from './frames.ts';
import { MAX_QUEUED_PACKETS, MAX_SOCKET_MESSAGES_A_SECOND, MAX_UNDRAWN_FRAMES } from './limits.ts';

export type PageSocket = Socket<ClientEvents, ServerEvents>;

/** One open page: what it watches, and whether it keeps up. */
export class Page {
  frames: Frames | undefined;
  private lastSent = 0;
  private lastDrawn = 0;
  /** A script that only listens never acknowledges, and is held back by nothing but its queue. */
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
