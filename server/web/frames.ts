import { thresholdOfGroup } from '../../shared/draft.ts';
import { FRAME_INTERVAL_MS, type Frame, type PipelineView, type Snapshot, type Step } from '../../shared/protocol.ts';
import { MAX_LISTED_KEYS, type Revision, type RevisionChange } from '../../shared/rule.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';
import { Spacing } from '../base/spacing.ts';
import { TICK_MS } from '../runtime/live-view.ts';
import type { Pipeline } from '../runtime/pipeline.ts';
import { viewForPage } from './wording.ts';

/** How often changes are looked for while no readings come. Otherwise they go in the readings' frames. */
const CHANGES_GAP_MS = FRAME_INTERVAL_MS * 2;
/** Lets a page tell an idle pipeline from a lost server. */
const HEARTBEAT_MS = 1000;

/** One pipeline's numbered frames, shared by every page that watches it and has chosen the same group, or none. */
export class Frames {
  number = 0;
  private sent: PipelineView;
  private newestTickAt: number;
  private sentAt = performance.now();
  private lookedAt = this.sentAt;
  private readonly spacing = new Spacing(TICK_MS);
  private steps: { shared: Step[]; own: Step[] } | undefined;

  constructor(
    readonly pipeline: Pipeline,
    readonly group?: string,
  ) {
    this.sent = this.view();
    this.newestTickAt = pipeline.ticksAfter(0, group).at(-1)?.at ?? 0;
  }

  /** As of the last frame, so that the next one follows it with nothing missing or repeated. */
  snapshot(): Snapshot {
    const ticks = this.pipeline.ticksAfter(0, this.group).filter((tick) => tick.at <= this.newestTickAt);
    return { ...viewForPage(this.sent), number: this.number, now: Date.now(), ticks };
  }

  /** The next frame, if one is due. Cheap enough to ask every few milliseconds. */
  next(): Frame | undefined {
    const clock = performance.now();
    if (!this.spacing.allows(clock)) return undefined;
    const ticks = this.pipeline.ticksAfter(this.newestTickAt, this.group);
    if (ticks.length > 0) {
      this.spacing.note(clock);
      this.newestTickAt = ticks.at(-1)!.at;
    } else if (clock - this.lookedAt < CHANGES_GAP_MS) return undefined;

    this.lookedAt = clock;
    const changes = this.takeChanges();
    if (ticks.length === 0 && Object.keys(changes).length === 0 && clock - this.sentAt < HEARTBEAT_MS) return undefined;
    this.sentAt = clock;
    return { ...changes, pipeline: this.sent.info.name, number: ++this.number, now: Date.now(), ticks };
  }

  private view(): PipelineView {
    const { pipeline, group } = this;
    const view = pipeline.view();
    if (group === undefined) return view;
    if (this.steps?.shared !== view.steps) {
      const { changes } = pipeline.history().revisions;
      const own = view.steps.map((step) => ({
        ...step,
        thresholds: thresholdsOf(thresholdOfGroup(changes[step.revision - 1]!, group)),
      }));
      this.steps = { shared: view.steps, own };
    }
    return { ...view, steps: this.steps.own, group: pipeline.chooseGroup(group) };
  }

  private takeChanges(): Partial<Frame> {
    const view = this.view();
    const changed = Object.entries(view).filter(([part, value]) => {
      const sent = this.sent[part as keyof PipelineView];
      // These two are made anew each time.
      return part === 'status' || part === 'group' ? JSON.stringify(value) !== JSON.stringify(sent) : value !== sent;
    });
    const { rule, ...others }: Partial<PipelineView> = Object.fromEntries(changed);
    const ruleChange = rule && this.sent.rule && this.changeBetween(this.sent.rule, rule);
    this.sent = view;
    return ruleChange ? { ...viewForPage(others), ruleChange } : viewForPage(Object.fromEntries(changed));
  }

  /** Undefined if `after` is to be sent whole: it has few keys, or a reset lies between the two. */
  private changeBetween(before: Revision, after: Revision): RevisionChange | undefined {
    const [first, ...since] = this.pipeline.history().revisions.changes.slice(before.revision - 1, after.revision);
    const last = since.at(-1);
    if (first?.id !== before.id || last?.id !== after.id || last.keyCount <= MAX_LISTED_KEYS) return undefined;
    return { ...last, keyChanges: Object.fromEntries(since.flatMap(({ keyChanges }) => Object.entries(keyChanges))) };
  }
}
