const FIRST_AFTER_MS = 500;
const REDRAW_MS = 100;
const BAR_CELLS = 30;
const CLEAR_LINE = '\r\x1b[K';

interface Terminal {
  isTTY?: boolean;
  write(text: string): unknown;
}

/** A bar for work that takes a while. It is drawn only on a terminal. */
export class ProgressBar {
  private dueAt: number;
  private isDrawn = false;

  constructor(
    private readonly terminal: Terminal,
    private readonly now = () => performance.now(),
  ) {
    this.dueAt = now() + FIRST_AFTER_MS;
  }

  /** `total` is infinite for a pipe, whose size is not known. */
  show(done: number, total: number, label = `${Math.round(done / 1e6)} MB`): void {
    if (!this.terminal.isTTY || this.now() < this.dueAt) return;
    this.dueAt = this.now() + REDRAW_MS;
    this.isDrawn = true;
    const share = done / Math.max(total, 1);
    const bar = '█'.repeat(Math.floor(share * BAR_CELLS)).padEnd(BAR_CELLS, '░');
    this.terminal.write(CLEAR_LINE + (Number.isFinite(total) ? `${bar} ${Math.floor(share * 100)}%  ${label}` : label));
  }

  clear(): void {
    if (this.isDrawn) this.terminal.write(CLEAR_LINE);
  }
}
