import { identityOf } from '../../shared/incident-changes.ts';
import type { Incident, Score } from '../../shared/tuning.ts';
import { remPixels } from '../charts/axes.tsx';
import { type Plot, xOf } from '../charts/plot.ts';
import { clamp } from '../charts/scale.ts';

/** Even an incident of a moment can be seen and clicked. */
const MIN_PIXELS = 4;
/** The room that a word above an incident needs. */
const WORD_REM = 4;

export function pixelSpanOf(plot: Plot, { from, to }: Incident) {
  const [x, end] = [from, to].map((at) => clamp(xOf(plot, at), 0, plot.width)) as [number, number];
  return { x, width: Math.max(end - x, MIN_PIXELS) };
}

/** Shades the incidents, says which were caught, and marks where alarms began. The tables say the same in words. */
export function ScoreMarks({ plot, score: { incidents, falseAlarmRows } }: { plot: Plot; score: Score }) {
  const middles = incidents.map((each) => pixelSpanOf(plot, each)).map(({ x, width }) => x + width / 2);
  const room = Math.min(...middles.slice(1).map((middle, at) => Math.abs(middle - middles[at]!))) / remPixels();
  const triangles = (times: number[]) => times.map((at) => `M${xOf(plot, at)} ${plot.height - 10}l5 9h-10z`).join('');
  return (
    <svg className="score-marks" aria-hidden="true">
      {incidents.map((incident, at) => {
        const [outcome, sign] = incident.caughtAt === null ? ['missed', '✗'] : ['caught', '✓'];
        return (
          <g key={identityOf(incident)} className={outcome}>
            <rect {...pixelSpanOf(plot, incident)} height={plot.height} />
            {room > 0.75 && (
              <text x={middles[at]} y={-5}>
                {sign} {room > WORD_REM && outcome}
              </text>
            )}
          </g>
        );
      })}
      <path
        className={incidents.length > 0 ? 'false-alarms' : 'alarms'}
        d={triangles(falseAlarmRows.map(({ at }) => at))}
      />
      <path className="alarms" d={triangles(incidents.flatMap(({ caughtAt }) => caughtAt ?? []))} />
    </svg>
  );
}
