import { useState } from 'react';
import type { Field } from '../../shared/read-settings.ts';
import type { Typed } from '../controls/typed.ts';

interface Grouped {
  /** The group whose threshold is shown. Without one, it is that of all the others. */
  group?: string;
  own: Map<string, Typed<number>>;
}

export type NewRule = ReturnType<typeof useNewRule>;

/** The thresholds that were picked. They belong to the fields that they were picked for, and come back with them. */
export function useNewRule(valueField: Field | undefined, groupField: Field | undefined) {
  const [commonByField, setCommon] = useState(new Map<Field | undefined, Typed<number>>());
  const [groupedByFields, setGrouped] = useState(new Map<string, Grouped>());
  const fields = JSON.stringify([valueField, groupField]);
  const { group, own }: Grouped = groupedByFields.get(fields) ?? { own: new Map() };
  const change = (part: Partial<Grouped>) => setGrouped(new Map(groupedByFields).set(fields, { group, own, ...part }));
  return {
    /** Undefined until one is picked. */
    common: commonByField.get(valueField),
    group,
    own,
    show: (group?: string) => change({ group }),
    pick(threshold: Typed<number>) {
      if (group === undefined) setCommon(new Map(commonByField).set(valueField, threshold));
      else change({ own: new Map(own).set(group, threshold) });
    },
    remove: (name: string) => change({ group: undefined, own: new Map([...own].filter(([other]) => other !== name)) }),
  };
}
