import { useRef } from 'react';
import { flushSync } from 'react-dom';
import type { FieldChoice, FieldList } from '../../shared/api.ts';
import type { WatchKind } from '../../shared/watch-kinds.ts';
import { bandsText } from '../../shared/watch-text.ts';
import { pipelineUrl, useCall } from '../connection/http.ts';
import { Button, IconButton } from '../controls/buttons.tsx';
import { ParsedField } from '../controls/parsed-field.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { valueName } from '../pipeline/labels.tsx';
import { Choice, type ClauseProps, ExpressionInput, fieldOf } from './clause.tsx';
import { ClearingClause, LimitClause } from './limit-clauses.tsx';
import { usualSettings } from './use-watches.ts';
import { parsePeriod, type WatchForm, withKind } from './watch-form.ts';

const KINDS: [WatchKind, string][] = [
  ['band', 'is in'],
  ['above', 'is above'],
  ['below', 'is below'],
  ['stuck', 'stays the same'],
  ['silent', 'is silent'],
  ['when', 'is true'],
];

/** Each band, highest first, and then each run of neighbours short of all. */
function bandChoices(bands: string[]): string[][] {
  const runsOf = (length: number) => bands.slice(length - 1).map((_, first) => bands.slice(first, first + length));
  return bands.slice(1).flatMap((_, longer) => runsOf(longer + 1).reverse());
}

/** `Alarm when temperature is below 54 for 4 h, and clear above 56`, with a field for each setting. */
export function WatchSentence(props: ClauseProps) {
  const { form, saved, onChange } = props;
  const { info, rule } = usePipeline();
  const fields = useCall<FieldList>(pipelineUrl(info.name, 'fields')).data?.fields ?? [];
  const as = (kind: WatchKind) => withKind(form, kind, { ...usualSettings(rule), ...saved });
  const { kind, bands } = form;
  const sentence = useRef<HTMLParagraphElement>(null);
  const setUnless = (unless: string | undefined) => {
    // The control that was used gives way to another, which must get the focus.
    flushSync(() => onChange({ ...form, unless }));
    sentence.current?.querySelector<HTMLElement>('button.watch-unless, .watch-unless input')?.focus();
  };
  return (
    <p ref={sentence} className="watch-sentence row">
      <span>Alarm when</span>
      {kind === 'when' ? (
        <ExpressionInput {...props} setting="when" label="Condition" fields={fields} />
      ) : kind === 'silent' ? (
        <b>a key</b>
      ) : (
        <Subject {...props} fields={fields} as={as} />
      )}
      <Choice
        {...props}
        setting="kind"
        label="Test"
        choices={KINDS.filter(([each]) => each !== 'band' || each === kind || rule.bands.length > 1)}
        value={kind}
        onChoose={(next) => onChange(as(next))}
      />
      {bands && (
        <Choice
          {...props}
          setting="bands"
          label="Band"
          choices={bandChoices(rule.bands).map((run) => [run, bandsText(run)])}
          value={rule.bands.filter((band) => bands.includes(band))}
          unlisted={bandsText(bands)}
          onChoose={(next) => onChange({ ...form, bands: next })}
        />
      )}
      {form.limit !== undefined && <LimitClause {...props} />}
      <span className="watch-clause">
        for
        <ParsedField
          {...fieldOf(props, 'period')}
          label="For how long"
          title="Such as 90 s, 1 h 30 min or 1 d"
          value={form.period}
          parse={parsePeriod}
          onChange={(period) => onChange({ ...form, period })}
        />
        {(form.deadband ?? form.unless) !== undefined && <span className="watch-comma">,</span>}
      </span>
      {form.unless !== undefined && (
        <span className="watch-clause watch-unless">
          unless <ExpressionInput {...props} setting="unless" label="Unless" fields={fields} />
          <IconButton icon="close" label="Remove the exception" onClick={() => setUnless(undefined)} />
        </span>
      )}
      {form.deadband !== undefined && <ClearingClause {...props} />}
      {form.unless === undefined && (
        <Button className="muted watch-unless" onClick={() => setUnless('')}>
          Unless…
        </Button>
      )}
    </p>
  );
}

interface SubjectProps extends ClauseProps {
  fields: FieldChoice[];
  as(kind: WatchKind): WatchForm;
}

/** Bands are of the pipeline's value, and true or false has no limit, so choosing a field may change the kind. */
function Subject({ fields, as, ...props }: SubjectProps) {
  const { form, onChange } = props;
  const { value } = usePipeline().info.read;
  const offered = fields.filter(({ type, label }) => (type === 'number' || type === 'boolean') && label !== value);
  const choose = (field: WatchForm['field'] | null) => {
    const chosen = offered.find((each) => each.field === field);
    if (chosen?.type === 'boolean') onChange({ ...as('when'), when: chosen.expression });
    else onChange({ ...(form.kind === 'band' ? as('above') : form), field: field ?? undefined });
  };
  return (
    <Choice
      {...props}
      setting="field"
      label="Field"
      choices={[[null, valueName(value) ?? 'the value'], ...offered.map(({ field, label }) => [field, label] as const)]}
      value={form.field ?? null}
      unlisted={String(form.field)}
      onChoose={choose}
    />
  );
}
