/**
 * Runs in the page, and logs an error for each frame in which a main part has moved up or down. They may move only
 * with the window's size, the pipeline or the number of charts.
 */
export function reportJumps(): void {
  const PARTS = '.rule-bar, .histogram, .toolbar, .bands, .band, .chart';
  let before = { rule: null, scene: '', tops: [] };
  const compare = () => {
    requestAnimationFrame(compare);
    const parts = [...document.querySelectorAll(PARTS)].filter((part) => !part.closest('dialog, [hidden]'));
    const rule = parts[0];
    const scene = `${innerWidth} by ${innerHeight}, ${parts.length} parts`;
    const tops = parts.map((part) => part.getBoundingClientRect().top + scrollY);
    if (rule === before.rule && scene === before.scene) {
      const index = tops.findIndex((top, at) => Math.abs(top - before.tops[at]) >= 1);
      if (index >= 0) console.error(`${parts[index].className} jumped ${tops[index] - before.tops[index]} at ${scene}`);
    }
    before = { rule, scene, tops };
  };
  compare();
}
