// The faults of the generated plant, each of which comes again and again, on another device each time.

export const GROUP_SIZES = { freezer: 180, chiller: 60, pump: 60 };
export type Group = keyof typeof GROUP_SIZES;

/** In minutes, counted from the end of the generator's past. `first` is the number of the device at `begins`. */
interface Schedule {
  group: Group;
  first: number;
  begins: number;
  lasts: number;
  every: number;
}

/** At minute 0 the first five have raised an alarm. The door's follows two minutes later. */
const SCHEDULES = {
  overheats: { group: 'pump', first: 12, begins: -58, lasts: 85, every: 530 },
  silent: { group: 'freezer', first: 63, begins: -300, lasts: 400, every: 1150 },
  compressor: { group: 'freezer', first: 17, begins: -85, lasts: 190, every: 910 },
  stuck: { group: 'freezer', first: 88, begins: -540, lasts: 700, every: 1330 },
  humid: { group: 'chiller', first: 21, begins: -180, lasts: 195, every: 930 },
  door: { group: 'freezer', first: 133, begins: -28, lasts: 45, every: 250 },
  battery: { group: 'freezer', first: 152, begins: 45, lasts: 300, every: 1100 },
  'too-cold': { group: 'freezer', first: 42, begins: -360, lasts: 180, every: 830 },
  freezes: { group: 'chiller', first: 10, begins: -300, lasts: 120, every: 590 },
} satisfies Record<string, Schedule>;

type FaultName = keyof typeof SCHEDULES;

/** A fault keeps to every sixth device of its group, so that no device has two. */
const STRIDE = 6;
/** Shares no factor with the number of those, so that each has its turn. */
const HOP = 7;
/** A device counts as faulty for this many minutes before and after, in which it has no defrost and no open door. */
const MARGIN = 40;

export interface Fault {
  name: FaultName;
  /** Minutes since it began, and until it ends. One of them is negative within the margin. */
  since: number;
  left: number;
}

/** For a device, numbered from 1 in its group: its fault at a minute, if it has one. */
export function faultsOf(group: Group, number: number, seed: number): (minute: number) => Fault | undefined {
  const found = Object.entries(SCHEDULES).find(([, it]) => it.group === group && (it.first - number) % STRIDE === 0);
  if (!found) return () => undefined;
  const [name, { first, begins, lasts, every }] = found as [FaultName, Schedule];
  return (minute) => {
    const turn = Math.floor((minute - begins + MARGIN) / every);
    const since = minute - begins - turn * every;
    const isOwn = (first + (turn + seed - 1) * HOP * STRIDE - number) % GROUP_SIZES[group] === 0;
    return isOwn && since < lasts + MARGIN ? { name, since, left: lasts - since } : undefined;
  };
}
