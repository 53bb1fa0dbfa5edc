import type { Frame } from '../../shared/protocol.ts';

/** Times are epoch milliseconds, so that they compare with those of other processes. */
export interface Probe {
  /** Each rendering in which a chart got new marks, and how many readings the page had been sent by then. */
  paints: { at: number; readings: number }[];
  /** Resolves when the browser has rendered what was changed so far. */
  rendered(): Promise<number>;
}

declare global {
  var probe: Probe;
}

/** Runs in the page before its own scripts, and watches it from outside: its socket and its canvases. */
export function installProbe(): void {
  let readings = 0;
  let pending: { readings: number } | undefined;

  // A task that is posted from an animation frame runs after that frame's layout and paint.
  const rendered = () =>
    new Promise<number>((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(Date.now()))));
  globalThis.probe = { paints: [], rendered };

  function count({ data }: MessageEvent<string>): void {
    const socketIoEvent = '42';
    if (!data.startsWith(socketIoEvent)) return;
    const [event, { ticks, status }]: [string, Frame] = JSON.parse(data.slice(socketIoEvent.length));
    if (event === 'snapshot') readings = status!.totals.in;
    if (event === 'frame') for (const { bands } of ticks) for (const band of bands) readings += band?.count ?? 0;
  }

  globalThis.WebSocket = class extends WebSocket {
    constructor(url: string, protocols?: string[]) {
      super(url, protocols);
      this.addEventListener('message', count);
    }
  };

  function noteMark(): void {
    if (pending) {
      pending.readings = readings;
      return;
    }
    const paint = { readings };
    pending = paint;
    requestAnimationFrame(() => {
      pending = undefined;
    });
    void rendered().then((at) => probe.paints.push({ ...paint, at }));
  }

  const canvas = CanvasRenderingContext2D.prototype;
  for (const method of ['fill', 'fillRect', 'stroke'] as const) {
    const draw = canvas[method];
    canvas[method] = function (this: CanvasRenderingContext2D, ...args: unknown[]) {
      noteMark();
      Reflect.apply(draw, this, args);
    };
  }
}
