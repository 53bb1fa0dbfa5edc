/** By the number of bands. */
const BAND_HUES = [
  ['teal'],
  ['blue', 'amber'],
  ['blue', 'teal', 'amber'],
  ['blue', 'teal', 'amber', 'rose'],
  ['blue', 'teal', 'lime', 'amber', 'rose'],
  ['blue', 'teal', 'lime', 'amber', 'coral', 'rose'],
  ['blue', 'cyan', 'green', 'lime', 'amber', 'coral', 'rose'],
  ['blue', 'cyan', 'teal', 'green', 'lime', 'amber', 'coral', 'rose'],
];

export const bandColour = (band: number, bandCount: number) => `var(--band-${BAND_HUES[bandCount - 1]?.[band]})`;

/** For areas. On white, a shade that is dark enough for text would look muddy. */
export function bandFill(band: number, bandCount: number): string {
  const colour = bandColour(band, bandCount);
  return `light-dark(oklch(from ${colour} calc(l + 0.14) calc(c * 1.12) h), ${colour})`;
}

/** A shape always goes with a band's colour. */
export function bandSymbol(band: number, bandCount: number): string {
  if (bandCount > 1 && band === 0) return '▼';
  return bandCount > 1 && band === bandCount - 1 ? '▲' : '◆';
}

/** More keys than this cannot be told apart by colour. */
export const KEY_COLOUR_COUNT = 10;
const KEY_COLOURS = Array.from({ length: KEY_COLOUR_COUNT }, (_, slot) => `var(--key-${slot})`);

/** Gives the first keys a colour each and keeps to it; a hash alone would often give two of six the same. */
export class KeyColours {
  constructor(
    private readonly owners: string[],
    private readonly save: (owners: string[]) => void,
  ) {}

  of(key: string): string {
    if (this.owners.length < KEY_COLOUR_COUNT) this.separate([key]);
    const slot = this.owners.indexOf(key);
    return KEY_COLOURS[slot < 0 ? hashOf(key) % KEY_COLOUR_COUNT : slot]!;
  }

  /** Makes keys that are shown together differ, if need be by taking colours from keys that are not shown. */
  separate(keys: string[]): void {
    if (keys.length > KEY_COLOUR_COUNT) return;
    const { owners } = this;
    const newcomers = keys.filter((key) => !owners.includes(key)).sort();
    for (const key of newcomers) {
      const slot = owners.length < KEY_COLOUR_COUNT ? owners.length : owners.findIndex((old) => !keys.includes(old));
      owners[slot] = key;
    }
    if (newcomers.length > 0) this.save(owners);
  }
}

function hashOf(text: string): number {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (hash * 31 + text.charCodeAt(index)) >>> 0;
  return hash;
}
