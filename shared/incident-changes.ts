// Apart from the schemas, so that the page can use these without loading zod.
import type { Incident, IncidentChanges } from './tuning.ts';

export const identityOf = ({ from, to, key }: Incident) => JSON.stringify([from, to, key]);

/** One that is added again keeps its note, unless it brings another. */
export function withIncidentChanges(incidents: Incident[], { add = [], remove = [] }: IncidentChanges): Incident[] {
  const all = new Map(incidents.map((each) => [identityOf(each), each]));
  for (const each of remove) all.delete(identityOf(each));
  for (const each of add) all.set(identityOf(each), { ...all.get(identityOf(each)), ...each });
  return [...all.values()];
}
