import { useState } from 'react';
import { identityOf } from '../../shared/incident-changes.ts';
import type { Incident } from '../../shared/tuning.ts';
import { MAX_INCIDENT_NOTE } from '../../shared/tuning-defaults.ts';
import { useView } from '../address/use-view.ts';
import { Button } from '../controls/buttons.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { Failure } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';
import { firstInstantOf, lastInstantOf, TIME_FIELD, timeFieldText } from '../zone/time-field.ts';
import { useZone } from '../zone/use-zone.ts';
import type { Incidents } from './use-incidents.tsx';

const ROW_FIELD = { className: 'field', type: 'number', min: 0, required: true };

interface Props {
  /** A saved one, or the times that a new one starts with. */
  incident: Incident;
  incidents: Incidents;
  onClose(): void;
}

export function IncidentDialog({ incident, incidents, onClose }: Props) {
  const { info, isTimed } = usePipeline();
  const { changeView } = useView();
  const zone = useZone();
  const [old] = useState(() => incidents.list?.find((each) => identityOf(each) === identityOf(incident)));
  const textOf = (at: number) => (isTimed ? timeFieldText(zone, at) : String(at));
  const [typed, setTyped] = useState<Partial<Record<keyof Incident, string>>>({});
  const texts = {
    key: '',
    note: '',
    ...incident,
    ...old,
    from: textOf(incident.from),
    to: textOf(incident.to),
    ...typed,
  };
  const { busy, error, run } = useAction();
  const field = (name: keyof Incident) => ({
    value: texts[name],
    onChange: ({ target }: { target: HTMLInputElement }) => setTyped({ ...typed, [name]: target.value }),
  });
  // A time that was not edited keeps its milliseconds.
  const timeOf = (end: 'from' | 'to', instantOf: typeof firstInstantOf) =>
    typed[end] === undefined ? incident[end] : isTimed ? instantOf(zone, typed[end]) : Number(typed[end]);
  const [from, to] = [timeOf('from', firstInstantOf), timeOf('to', lastInstantOf)];
  const finish = (add: Incident[], title: string) =>
    run(() => incidents.change({ add, remove: old && [old] }, title).then(onClose));
  const timeField = isTimed ? TIME_FIELD : ROW_FIELD;

  return (
    <Dialog title={old ? 'Incident' : 'Mark an incident'} holdsInput onClose={onClose}>
      <form
        className="incident-form"
        onSubmit={(event) => {
          event.preventDefault();
          const { key, note } = texts;
          if (!busy) finish([{ from, to, ...(key && { key }), ...(note && { note }) }], 'Saved the incident.');
        }}
      >
        <label>
          {isTimed ? 'From' : 'From row'} <input {...timeField} {...field('from')} />
        </label>
        <label>
          {isTimed ? 'To' : 'To row'} <input {...timeField} {...field('to')} min={texts.from} />
        </label>
        {(info.read.key !== null || incident.key !== undefined) && (
          <label>
            Key <input className="field" placeholder="any" autoCapitalize="off" {...field('key')} />
          </label>
        )}
        <label>
          Note{' '}
          <input className="field" placeholder="What was wrong?" maxLength={MAX_INCIDENT_NOTE} {...field('note')} />
        </label>
        <p className="small muted">
          An alarm that starts between these catches it.{isTimed && ` Times are in ${zone.name}.`}{' '}
          <Failure message={error} />
        </p>
        <p className="row">
          <Button
            disabled={!(from < to)}
            onClick={() => {
              const margin = old ? to - from : 0;
              changeView({ zoom: [from - margin, to + margin] });
              onClose();
            }}
          >
            {old ? 'Zoom in' : 'Zoom in instead'}
          </Button>
          {old && <Button onClick={() => finish([], 'Removed the incident.')}>Remove</Button>}
          <button type="submit" className="button primary pushed" aria-busy={busy}>
            Save
          </button>
        </p>
      </form>
    </Dialog>
  );
}
