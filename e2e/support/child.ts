import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';

export interface ChildOptions {
  cwd?: string;
  /** Laid over this process's environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  input?: string | Uint8Array;
}

export interface Ending {
  /** Null if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

/** A process and all that it has printed. */
export class Child {
  stdout = '';
  stderr = '';
  isRunning = true;
  readonly ended: Promise<Ending>;
  private readonly process: ChildProcessWithoutNullStreams;

  constructor(command: string, args: (string | number)[], { cwd, env, input }: ChildOptions = {}) {
    this.process = spawn(command, args.map(String), { cwd, env: { ...process.env, ...env } });
    for (const stream of ['stdout', 'stderr'] as const) {
      this.process[stream].setEncoding('utf8').on('data', (text) => {
        this[stream] += text;
      });
    }
    // A program may well exit without reading its input.
    this.process.stdin.on('error', () => {}).end(input);
    this.process.on('error', (error) => {
      this.stderr += `${error.message}. Is ${command} installed?`;
    });
    this.ended = new Promise((resolve) => {
      this.process.on('close', (code) => {
        this.isRunning = false;
        resolve({ code, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  get pid(): number {
    return this.process.pid!;
  }

  /** The signal that ended it, or else its exit code. */
  get exit(): string | number | null {
    return this.process.signalCode ?? this.process.exitCode;
  }

  signal(signal: NodeJS.Signals): void {
    this.process.kill(signal);
  }

  /** SIGTERM */
  stop(): Promise<Ending> {
    this.signal('SIGTERM');
    return this.ended;
  }

  /** `kill -9` */
  kill(): Promise<Ending> {
    this.signal('SIGKILL');
    return this.ended;
  }

  /** What it printed, once it has ended well. */
  async output(): Promise<string> {
    const { code, stdout, stderr } = await this.ended;
    if (code !== 0) throw new Error(`${this.process.spawnargs.join(' ')} ended with ${code}:\n${stderr}`);
    return stdout;
  }
}
