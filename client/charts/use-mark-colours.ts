import { useMemo } from 'react';
import { usePipeline } from '../page/pipeline-context.ts';
import { bandColour, bandFill } from '../theme/colours.ts';
import { useTheme } from '../theme/theme.ts';

/** The colours of a canvas. A new object whenever it must be drawn again, as after a change of theme. */
export function useMarkColours() {
  const { rule, keyColours } = usePipeline();
  const bandCount = rule.bands.length;
  const theme = useTheme();
  return useMemo(
    () => ({
      theme,
      bandColour: (band: number) => bandColour(band, bandCount),
      bandFill: (band: number) => bandFill(band, bandCount),
      keyColour: (key: string | null, band: number) => (key ? keyColours.of(key) : bandColour(band, bandCount)),
    }),
    [theme, bandCount, keyColours],
  );
}
