/** npm passes on a Ctrl-C that the terminal has already sent. */
const ECHO_MS = 500;

/** Aborts at the first Ctrl-C or SIGTERM. A second one ends the process at once, which is as safe as any crash. */
export function interrupted(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const name of ['SIGINT', 'SIGTERM']) {
    process.on(name, () => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > ECHO_MS) process.exit(1);
      controller.abort();
    });
  }
  return controller.signal;
}
