import { type CDPSession, chromium } from '@playwright/test';
import { io, type Socket } from 'socket.io-client';
import { chromiumOnPath } from '../../../scripts/system.js';
import type { ClientEvents, ServerEvents } from '../../../shared/protocol.ts';

/** Speaks to the server as a page does. A stalled one stays connected, but draws nothing after its snapshot. */
export class SocketPage {
  frames = 0;
  readonly socket: Socket<ServerEvents, ClientEvents>;

  constructor(url: string, isStalled = false) {
    this.socket = io(url, { transports: ['websocket'], forceNew: true });
    this.socket.on('snapshot', ({ number }) => this.socket.emit('drawn', number));
    this.socket.on('frame', ({ number }) => {
      this.frames++;
      if (!isStalled) this.socket.emit('drawn', number);
    });
  }
}

/** The real page in Chromium, which ends with this process. */
export async function openBrowserPages(url: string, count: number) {
  const browser = await chromium.launch({ executablePath: chromiumOnPath(), handleSIGINT: false });
  const errors: Error[] = [];
  const open = async () => {
    const page = await browser.newPage();
    page.on('pageerror', (error) => errors.push(error));
    page.on('crash', () => errors.push(new Error('A page crashed.')));
    await page.goto(url);
    await page.getByRole('region', { name: 'high' }).first().waitFor();
    return page.context().newCDPSession(page);
  };
  const sessions: CDPSession[] = [];
  while (sessions.length < count) sessions.push(await open());

  /** Of the largest page, after a collection. */
  async function heapBytes(): Promise<number> {
    const sizes = sessions.map(async (session) => {
      await session.send('HeapProfiler.collectGarbage');
      return (await session.send('Runtime.getHeapUsage')).usedSize;
    });
    return Math.max(...(await Promise.all(sizes)));
  }
  return { errors, heapBytes };
}
