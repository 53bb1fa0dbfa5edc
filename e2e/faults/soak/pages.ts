import { type CDPSession, chromium } from '@playwright/test';
import { io, type Socket } from 'socket.io-client';
import { chromiumOnPath } from '../../../scripts/system.js';
import type { ClientEvents, ServerEvents } from '../../../shared/protocol.ts';

/** The last pages open while the others keep the machine busy. */
const OPENING_MS = 120_000;
/** A page goes on working between a collection and the reading, which can add 2 MiB of garbage. */
const COLLECTIONS = 5;

/** Speaks to the server as a page does and stays connected, but draws nothing after its snapshot. */
export function stalledPage(url: string) {
  const socket: Socket<ServerEvents, ClientEvents> = io(url, { transports: ['websocket'], forceNew: true });
  const page = { socket, frames: 0 };
  socket.on('snapshot', ({ number }) => socket.emit('drawn', number));
  socket.on('frame', () => page.frames++);
  return page;
}

/** The least of some readings in a row. What a page keeps is in all of them. */
export async function liveBytesOf(session: Pick<CDPSession, 'send'>, collections = COLLECTIONS): Promise<number> {
  const sizes: number[] = [];
  while (sizes.length < collections) {
    await session.send('HeapProfiler.collectGarbage');
    sizes.push((await session.send('Runtime.getHeapUsage')).usedSize);
  }
  return Math.min(...sizes);
}

/** The real page in Chromium, which ends with this process. */
export async function openBrowserPages(url: string, count: number) {
  const browser = await chromium.launch({ executablePath: chromiumOnPath(), handleSIGINT: false });
  const errors: Error[] = [];
  const frames = new Uint32Array(count);
  const open = async (index: number) => {
    const page = await browser.newPage();
    page.setDefaultTimeout(OPENING_MS);
    page.on('websocket', (socket) => socket.on('framereceived', () => frames[index]!++));
    page.on('pageerror', (error) => errors.push(error));
    page.on('crash', () => errors.push(new Error('A page crashed.')));
    await page.goto(url);
    await page.getByRole('region', { name: 'high' }).first().waitFor();
    return page.context().newCDPSession(page);
  };
  const sessions: CDPSession[] = [];
  while (sessions.length < count) sessions.push(await open(sessions.length));

  /** Of the largest page. */
  const heapBytes = async (collections?: number) =>
    Math.max(...(await Promise.all(sessions.map((session) => liveBytesOf(session, collections)))));
  return { errors, frames, heapBytes };
}
