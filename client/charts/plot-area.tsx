import { useLayoutEffect } from 'react';
import { usePlotArea } from 'recharts';

/** In pixels, from the chart's corner. */
export interface Area {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** Goes inside a Recharts chart and tells where its plot is, so that layers can move over it without rendering it. */
export function PlotArea({ onChange }: { onChange(area: Area): void }) {
  const { x = 0, y = 0, width = 0, height = 0 } = usePlotArea() ?? {};
  useLayoutEffect(() => {
    if (width > 0 && height > 0) onChange({ left: x, top: y, width, height });
  }, [x, y, width, height, onChange]);
  return null;
}
