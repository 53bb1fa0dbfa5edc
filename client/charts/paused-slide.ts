/**
 * An animation that moves an element sideways by up to `pixels`, one for each unit of the `currentTime` that the caller
 * sets. Changing the element's style instead would have the browser arrange all its layers on each frame.
 */
export function pausedSlide(element: HTMLElement, pixels: number): Animation {
  const slide = element.animate({ translate: ['0', `${pixels}px`] }, { duration: Math.abs(pixels), fill: 'both' });
  slide.pause();
  // Tools that take screenshots finish every animation that has a speed.
  slide.playbackRate = 0;
  return slide;
}
