import { NumberField } from '../controls/parsed-field.tsx';
import { parseNumber, type Typed } from '../controls/typed.ts';
import { usePipeline } from '../pipeline/context.ts';
import { ownerText } from './rule-text.ts';
import { inheritedThresholds, type Owner, valueIn } from './settings.ts';
import { useDraft } from './use-draft.ts';

const parseOwn = (text: string) => (text.trim() === '' ? undefined : parseNumber(text));

/** An empty field stands for the inherited threshold. With all of them empty, the owner has none of its own. */
export function OwnThresholds({ owner }: { owner: Exclude<Owner, { part: 'threshold' }> }) {
  const { rule, isUp } = usePipeline();
  const { editor, draft, drafted } = useDraft();
  return inheritedThresholds(drafted, owner).map((inherited, index) => {
    const setting = { ...owner, index };
    const value = draft.valueAt(setting) as Typed<number | undefined>;
    return (
      <NumberField
        key={rule.bands[index]}
        label={`Own threshold of ${ownerText(owner)}${rule.bands.length > 2 ? ` for ${rule.bands[index + 1]}` : ''}`}
        className={value === valueIn(rule, setting) ? '' : 'drafted'}
        placeholder={String(inherited)}
        minChars={Math.max(3, String(inherited).length)}
        value={value}
        parse={parseOwn}
        problem={draft.thresholdProblem(owner)}
        disabled={!isUp}
        {...editor.typing(setting)}
      />
    );
  });
}
