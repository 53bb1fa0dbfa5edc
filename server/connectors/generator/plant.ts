// Freezers, chillers and pumps that report in turn. Doors and a defrost every 8 hours warm them harmlessly.
import { MINUTE_MS } from '../../../shared/time-units.ts';
import { ascii, ByteWriter } from '../../base/bytes.ts';
import { type Fault, faultsOf, GROUP_SIZES, type Group } from './plant-faults.ts';
import { chance, swing, type WriteReading, writeAll, writeDigits } from './readings.ts';

const SITES = ['leeds', 'bristol', 'glasgow', 'derby', 'cardiff'];

/** In °C. `warming` is what an open door or a defrost adds. */
const GROUPS = {
  freezer: { prefix: 'fz', usual: -20, noise: 0.25, warming: 9 },
  chiller: { prefix: 'ch', usual: 4.5, noise: 0.25, warming: 5 },
  pump: { prefix: 'pump', usual: 58, noise: 1.2, warming: 0 },
};

// In minutes. Doors stay shut around a defrost, so that nothing harmless keeps a device warm for 45 minutes.
const DEFROST = { every: 480, lasts: 25, margin: 40 };
const DOOR = { slot: 20, latestStart: 4, longest: 7, odds: 0.1 };
const WARMING_MINUTES = 2;
const STUCK_CELSIUS = -19.4;
/** Shares no factor with the number of devices, so that the groups take turns. */
const SHUFFLE = 127;

function deviceOf(group: Group, number: number, seed: number) {
  const { prefix, usual, noise, warming } = GROUPS[group];
  const stream = (seed * 3 + Object.keys(GROUPS).indexOf(group)) * 1000 + number;
  const name = `${prefix}-${String(number).padStart(3, '0')}`;
  const site = SITES[number % SITES.length];
  return {
    group,
    stream,
    noise,
    warming,
    usual: usual + 3 * noise * swing(stream, -1),
    phase: DEFROST.every * chance(stream, -2),
    battery: 55 + 40 * chance(stream, -3),
    faultAt: faultsOf(group, number, seed),
    head: ByteWriter.ofText(`{"site":"${site}","device":"${name}","type":"${group}","ts":`),
  };
}
type Device = ReturnType<typeof deviceOf>;

/** From 0 to 1: it rises while something lasts, and falls off after it. */
function warmthOf(since: number, lasts: number): number {
  if (since < 0) return 0;
  const reached = 1 - Math.exp(-Math.min(since, lasts) / WARMING_MINUTES);
  return reached * Math.exp(-Math.max(0, since - lasts) / WARMING_MINUTES);
}

/** What warms a healthy device at a minute since the epoch, or last did. */
function warmingOf({ group, stream, phase }: Device, minute: number) {
  if (group === 'pump') return undefined;
  const slot = Math.floor((minute + phase) / DOOR.slot);
  if (group === 'freezer') {
    const since = ((minute + phase + DOOR.slot) % DEFROST.every) - DOOR.slot;
    if (since < DEFROST.margin + DOOR.slot) return { since, lasts: DEFROST.lasts, isDoor: false };
  }
  const hour = ((slot * DOOR.slot - phase) / 60) % 24;
  if (hour < 6 || hour >= 20 || chance(~stream, slot) >= DOOR.odds) return undefined;
  const since = minute + phase - slot * DOOR.slot - DOOR.latestStart * chance(~stream, ~slot);
  return { since, lasts: 1 + (DOOR.longest - 1) * chance(stream, ~slot), isDoor: true };
}

/** What a fault adds to the temperature. */
function offsetOf({ name, since, left }: Fault): number {
  const share = (risesIn: number) => Math.max(0, Math.min(1, since / risesIn, 1 + left / 10));
  if (name === 'compressor') return 17 * share(70);
  if (name === 'overheats') return 42 * share(35);
  // It had no power, and is warmer when it reports again.
  if (name === 'silent') return 3 * share(10);
  if (name === 'too-cold') return -12 * share(10);
  return name === 'freezes' ? -6 * share(10) : 0;
}

const activeOf = (fault: Fault | undefined) => (fault && fault.since >= 0 && fault.left > 0 ? fault.name : undefined);

const [TEMPERATURE, HUMIDITY, BATTERY] = ['temperature', 'humidity', 'battery'].map((name) =>
  ByteWriter.ofText(`,"${name}":`),
) as [ByteWriter, ByteWriter, ByteWriter];
const DOOR_OPEN = ByteWriter.ofText(',"doorOpen":true}');
const DOOR_SHUT = ByteWriter.ofText(',"doorOpen":false}');

function writeTenths(data: ByteWriter, value: number): void {
  const tenths = Math.round(Math.abs(value) * 10);
  if (value < 0 && tenths > 0) data.writeByte(ascii.MINUS);
  writeDigits(data, Math.floor(tenths / 10));
  data.writeByte(ascii.POINT);
  writeDigits(data, tenths % 10);
}

/** `{"site":"bristol","device":"fz-001","type":"freezer","ts":…,"temperature":-19.8,"humidity":44,"battery":71,"doorOpen":false}` */
export function plant(seed: number, pastMs: number): WriteReading {
  const devices = (Object.keys(GROUPS) as Group[]).flatMap((group) =>
    Array.from({ length: GROUP_SIZES[group] }, (_, index) => deviceOf(group, index + 1, seed)),
  );

  return (data, step, waveMs, time) => {
    const [sinceStart, minute] = [(waveMs - pastMs) / MINUTE_MS, time / MINUTE_MS];
    let index = ((step % devices.length) * SHUFFLE) % devices.length;
    // Every step has a message, so a silent device's turn goes to its neighbour.
    if (activeOf(devices[index]!.faultAt(sinceStart)) === 'silent') index++;
    const device = devices[index]!;
    const fault = device.faultAt(sinceStart);
    const active = activeOf(fault);

    let warming = fault ? undefined : warmingOf(device, minute);
    if (fault?.name === 'door') warming = { since: fault.since, lasts: fault.since + fault.left, isDoor: true };
    const temperature =
      device.usual +
      (warming ? device.warming * warmthOf(warming.since, warming.lasts) : 0) +
      (fault ? offsetOf(fault) : 0) +
      device.noise * (swing(seed, step) + swing(~seed, step)) +
      0.5 * Math.sin((minute + device.phase) / 15);
    const humidity = (active === 'humid' ? 94 : 45) + 4 * swing(device.stream, step);
    const isOpen = warming?.isDoor && warming.since >= 0 && warming.since < warming.lasts;

    writeAll(data, device.head);
    writeDigits(data, time);
    writeAll(data, TEMPERATURE);
    writeTenths(data, active === 'stuck' ? STUCK_CELSIUS : temperature);
    writeAll(data, HUMIDITY);
    writeDigits(data, Math.round(humidity));
    writeAll(data, BATTERY);
    writeDigits(data, Math.round(active === 'battery' ? 9 + fault!.left / 60 : device.battery));
    writeAll(data, isOpen ? DOOR_OPEN : DOOR_SHUT);
  };
}
