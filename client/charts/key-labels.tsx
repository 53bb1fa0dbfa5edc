import { usePipeline } from '../pipeline/context.ts';
import { keyText } from '../pipeline/labels.tsx';
import { remPixels } from './axes.tsx';
import type { Plot } from './plot.ts';
import { clamp, spread } from './scale.ts';

const GAP_PIXELS = 4;
const SIZE_REM = { height: 0.95, character: 0.42, padding: 0.6, widest: 9 };

/** The point of a key's line at which it is named, in the plot's pixels. */
export interface Anchor {
  key: string;
  x: number;
  y: number;
  /** The name goes under the point if there is room, and else over it. */
  isBelow?: boolean;
}

/** Names lines. Names that would lie on each other are moved apart. */
export function KeyLabels({ plot, anchors }: { plot: Plot; anchors: Anchor[] }) {
  const { keyColours } = usePipeline();
  if (anchors.length === 0) return null;
  const rem = remPixels();
  const height = SIZE_REM.height * rem;
  const labels = anchors.map(({ key, x, y, isBelow }) => {
    const width = Math.min(keyText(key).length * SIZE_REM.character + SIZE_REM.padding, SIZE_REM.widest) * rem;
    const right = clamp(x + width / 2, width, plot.width);
    const [over, under] = [y - height - GAP_PIXELS, y + GAP_PIXELS];
    const goesUnder = over < 0 || (isBelow && under + height <= plot.height);
    return { key, left: right - width, right, top: goesUnder ? under : over };
  });
  const stacks: (typeof labels)[] = [];
  for (const label of labels.sort((a, b) => a.left - b.left)) {
    if (stacks.at(-1)?.some(({ right }) => right > label.left)) stacks.at(-1)!.push(label);
    else stacks.push([label]);
  }
  return stacks.flatMap((stack) => {
    const wanted = stack.sort((a, b) => a.top - b.top).map(({ top }) => top);
    const tops = spread(wanted, height, plot.height - height);
    return stack.map(({ key, right }, at) => (
      <span
        key={key}
        className="chart-key clipped"
        style={{ top: tops[at], right: plot.width - right, borderColor: keyColours.of(key) }}
      >
        {keyText(key)}
      </span>
    ));
  });
}
