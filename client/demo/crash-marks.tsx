import './demo.css';
import { type Plot, xOf } from '../charts/plot.ts';
import { usePipeline } from '../pipeline/context.ts';

/** Catching up is often over in a moment. */
const LEAST_PIXELS = 4;
const LABEL_GAP = 5;
const LABEL_Y = 13;

/** Shades when a worker was down and when it caught up, on a chart whose time is that of routing. */
export function CrashMarks({ plot }: { plot: Plot }) {
  const crashes = usePipeline().info.demo?.crashes;
  if (!crashes?.length) return null;
  const xOrEnd = (time: number | undefined) => (time === undefined ? plot.width : xOf(plot, time));
  return (
    <svg className="crash-marks" aria-hidden="true">
      {crashes.map(({ killedAt, resumedAt, caughtUpAt, failure }) => {
        if (failure && !caughtUpAt) return null;
        const [killed, resumed] = [xOf(plot, killedAt), xOrEnd(resumedAt)];
        const caughtUp = Math.max(xOrEnd(caughtUpAt), resumed + LEAST_PIXELS);
        return (
          <g key={killedAt}>
            <g className="crash-outage">
              <rect x={killed} width={Math.max(0, resumed - killed)} height="100%" />
              <text x={killed - LABEL_GAP} y={LABEL_Y} textAnchor="end">
                worker down
              </text>
            </g>
            {resumedAt && (
              <g className="crash-recovery">
                <rect x={resumed} width={caughtUp - resumed} height="100%" />
                <text x={(caughtUpAt ? caughtUp : resumed) + LABEL_GAP} y={LABEL_Y}>
                  {caughtUpAt ? 'caught up' : 'catching up'}
                </text>
              </g>
            )}
          </g>
        );
      })}
    </svg>
  );
}
