const TEXTS = {
  connecting: ['Connecting…', 'Waiting for the Sidestream server.'],
  unreachable: ['The server cannot be reached', 'Check that Sidestream is running. This page keeps trying by itself.'],
  empty: ['No pipelines are running', 'Make one with New pipeline, or start one from the command line.'],
  rule: ['Nothing to show yet', 'The charts appear by themselves once the pipeline has started.'],
};

/** Stands in for the dashboard while there is nothing to show. */
export function Waiting({ reason, refusal }: { reason: keyof typeof TEXTS; refusal?: string | null }) {
  const [title, advice] = TEXTS[reason];
  return (
    <div className="card waiting" role="status">
      <h2 className={reason === 'unreachable' ? 'failure' : undefined}>{title}</h2>
      <p className="muted">{refusal ?? advice}</p>
    </div>
  );
}
