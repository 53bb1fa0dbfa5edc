import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/** Each line of its input lists the processes that are running. The input ends when the parent does. */
const PROGRAM = `
let running = [];
require('node:readline').createInterface({ input: process.stdin })
  .on('line', (line) => (running = JSON.parse(line)))
  .on('close', () => {
    for (const pid of running) try { process.kill(pid, 'SIGKILL'); } catch {}
    for (const folder of process.argv.slice(1)) require('node:fs').rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });`;

/** A process of its own that cleans up after this one, which cannot do so itself after `kill -9`. */
export class Reaper {
  private readonly running = new Set<number | undefined>();
  private readonly input: Socket;

  constructor(temporaryFolders: string[]) {
    const reaper = spawn(process.execPath, ['-e', PROGRAM, ...temporaryFolders], {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
      windowsHide: true,
    });
    reaper.unref();
    // Losing the reaper is no reason to end the process that it serves.
    this.input = (reaper.stdin as Socket).unref().on('error', () => {});
  }

  adopt(child: ChildProcess): void {
    this.running.add(child.pid);
    this.report();
    child.once('exit', () => {
      this.running.delete(child.pid);
      this.report();
    });
  }

  dismiss(): void {
    this.input.end();
  }

  private report(): void {
    this.input.write(`${JSON.stringify([...this.running].filter(Boolean))}\n`);
  }
}
