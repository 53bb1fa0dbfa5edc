type Point = [x: number, y: number];

/** The points with the least and the greatest y in each stretch of x. `points` is x, y, x, y and so on, by rising x. */
export function envelopeOf(points: number[], stretch: number): [least: Point[], greatest: Point[]] {
  const [least, greatest]: [Point[], Point[]] = [[], []];
  // A last stretch that is cut short may lack one of its extremes, so it joins the one before.
  const last = Math.max(Math.floor((points.at(-2)! - points[0]!) / stretch) - 1, 0);
  let current: number | undefined;
  for (let at = 0; at < points.length; at += 2) {
    const point: Point = [points[at]!, points[at + 1]!];
    const own = Math.min(Math.floor((point[0] - points[0]!) / stretch), last);
    if (own !== current) {
      current = own;
      least.push(point);
      greatest.push(point);
    } else if (point[1] < least.at(-1)![1]) least[least.length - 1] = point;
    else if (point[1] > greatest.at(-1)![1]) greatest[greatest.length - 1] = point;
  }
  return [least, greatest];
}
