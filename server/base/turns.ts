/** Runs work one piece after another, in the order that it was given. */
export class Turns {
  private queue: Promise<unknown> = Promise.resolve();

  /** Work that is cancelled while it waits is not begun. */
  take<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const done = this.queue.then(() => {
      signal.throwIfAborted();
      return work();
    });
    this.queue = done.catch(() => {});
    return done;
  }
}
