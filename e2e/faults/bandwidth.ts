import { setTimeout as sleep } from 'node:timers/promises';

const PACKET_BYTES = 16 << 10;

/** One direction of a link, which all its connections share. */
export class Bandwidth {
  bitsASecond = Number.POSITIVE_INFINITY;
  private busyUntil = 0;

  async carry(bytes: Buffer, deliver: (packet: Buffer) => void): Promise<void> {
    let rest = bytes;
    while (rest.length > 0 && Number.isFinite(this.bitsASecond)) {
      const packet = rest.subarray(0, PACKET_BYTES);
      this.busyUntil = Math.max(this.busyUntil, performance.now()) + (packet.length * 8000) / this.bitsASecond;
      await sleep(this.busyUntil - performance.now());
      deliver(packet);
      rest = rest.subarray(packet.length);
    }
    if (rest.length > 0) deliver(rest);
  }
}
