/** Brokers measure their quotas over about this long. */
const MEMORY_MS = 10_000;

/**
 * How much to put under way at once: what would take `forMs` at the rate of the last seconds. Bytes that got through
 * prove that both the link and the quota allow that rate, so neither has to be known.
 */
export class Allowance {
  private recentBytes = 0;
  private notedAt = 0;

  constructor(
    private readonly leastBytes: number,
    private readonly forMs: number,
  ) {}

  get bytes(): number {
    return Math.max(this.leastBytes, Math.floor((this.faded() * this.forMs) / MEMORY_MS));
  }

  noteTransfer(bytes: number): void {
    this.recentBytes = this.faded() + bytes;
    this.notedAt = performance.now();
  }

  private faded(): number {
    return this.recentBytes * Math.exp((this.notedAt - performance.now()) / MEMORY_MS);
  }
}
