import { useMemo } from 'react';
import { usePipeline } from '../pipeline/context.ts';
import { bandColour, bandFill } from '../theme/colours.ts';
import { resolveColour, useTheme } from '../theme/theme.ts';
import type { Plot } from './plot.ts';

const LINE_WIDTH = 1.5;

/** Draws on a canvas in the plot's pixels and in CSS colours. Making one clears the canvas. */
export class Pen {
  private readonly context: CanvasRenderingContext2D;
  private readonly density = devicePixelRatio;
  private fill = '';

  constructor(canvas: HTMLCanvasElement, { width, height }: Plot) {
    canvas.width = Math.round(width * this.density);
    canvas.height = Math.round(height * this.density);
    this.context = canvas.getContext('2d')!;
    this.context.scale(this.density, this.density);
    Object.assign(this.context, { lineWidth: LINE_WIDTH, lineCap: 'round', lineJoin: 'round' });
  }

  /** `points` is x, y, x, y and so on. */
  line(points: number[], colour: string, width = LINE_WIDTH): void {
    const { context } = this;
    context.strokeStyle = resolveColour(colour);
    context.lineWidth = width;
    this.trace(points);
    context.stroke();
  }

  area(outline: number[], colour: string, opacity: number): void {
    const { context } = this;
    this.fillWith(colour);
    this.trace(outline);
    context.globalAlpha = opacity;
    context.fill();
    context.globalAlpha = 1;
  }

  dot(x: number, y: number, radius: number, colour: string): void {
    this.fillWith(colour);
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.context.fill();
  }

  /** The smallest mark, for the thousands in a sample. */
  speck(x: number, y: number, colour: string): void {
    this.fillWith(colour);
    this.context.fillRect(x - 0.5, y - 0.5, 1, 1);
  }

  /** A cell of a density. It is on whole pixels, so that neighbours neither overlap nor leave seams. */
  shade(left: number, right: number, top: number, bottom: number, colour: string, opacity: number): void {
    const { context, density } = this;
    const snap = (place: number) => Math.round(place * density) / density;
    const [x, y] = [snap(left), snap(top)];
    this.fillWith(colour);
    context.globalAlpha = opacity;
    context.fillRect(x, y, Math.max(snap(right) - x, 1), Math.max(snap(bottom) - y, 1));
    context.globalAlpha = 1;
  }

  /** Goes behind what is already drawn, and on whole pixels so that neighbours leave no seams. */
  backdrop(left: number, right: number, top: number, bottom: number, colour: string): void {
    const { context, density } = this;
    const x = Math.floor(left * density) / density;
    this.fillWith(colour);
    context.globalCompositeOperation = 'destination-over';
    context.fillRect(x, top, Math.ceil(right * density) / density - x, bottom - top);
    context.globalCompositeOperation = 'source-over';
  }

  private trace(points: number[]): void {
    const { context } = this;
    context.beginPath();
    for (let index = 0; index < points.length; index += 2) context.lineTo(points[index]!, points[index + 1]!);
  }

  private fillWith(colour: string): void {
    if (colour !== this.fill) this.context.fillStyle = resolveColour(colour);
    this.fill = colour;
  }
}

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
