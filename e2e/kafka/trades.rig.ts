// A stream of trades with every kind of flaw, and a pipeline for it. `trades-by-hand.rig.ts` says what must come out.
import { Random } from '../faults/random.ts';

export const LATE_MS = 5 * 60_000;
const START = Date.UTC(2024, 0);
const INTERVAL_MS = 1000;
const SYMBOLS = 300;

export const FIRST_RULE = { threshold: 5, groups: { bonds: 1, crypto: 8 }, keys: { S3: 0.5 } };

/** `sinkOf` gives the sink of an output's name. The default output `rejected` is added by the pipeline. */
export function tradesPipeline(name: string, topic: string, sinkOf: (output: string) => object) {
  const outputs = {
    steady: { takes: 'low', main: true, where: '!cancelled' },
    moved: { takes: 'high' },
    large: { takes: ['low', 'high'], where: "currency == 'EUR' && total > 50000" },
    review: {
      takes: ['low', 'high'],
      where: "band == 'high' ? currency != 'USD' : group in ['crypto', '<b>'] && value > 3",
    },
    late: { takes: 'rejected', where: "reason == 'late'" },
  };
  return {
    name,
    source: { kafka: topic },
    read: {
      format: 'json',
      key: 'symbol',
      time: 'ts',
      group: 'market.kind',
      compute: { total: 'price * qty', move: 'abs(100 * (price / previous(price) - 1))' },
      value: 'move',
      late: '5m',
    },
    rule: FIRST_RULE,
    outputs: Object.fromEntries(Object.entries(outputs).map(([key, it]) => [key, { ...it, to: [sinkOf(key)] }])),
  };
}

const KINDS = ['stocks', 'bonds', 'crypto', 'constructor', '<b>', 'Öl', 7];
const CURRENCIES = ['EUR', 'USD', 'JPY'];

/** Each is laid over a sound trade. */
const FLAWS = [
  () => ({ price: undefined }),
  () => ({ price: null }),
  () => ({ price: 'n/a' }),
  () => ({ price: 0 }),
  ({ price }) => ({ price: { amount: price } }),
  ({ price }) => ({ price: String(price) }),
  () => ({ qty: undefined }),
  () => ({ qty: 'many' }),
  () => ({ qty: 1e308 }),
  ({ qty }) => ({ qty: String(qty) }),
  () => ({ currency: undefined }),
  () => ({ currency: null }),
  () => ({ currency: 'eur' }),
  () => ({ market: undefined }),
  () => ({ market: { kind: null } }),
  () => ({ market: { kind: '' } }),
  () => ({ market: { kind: 'crypto' } }),
  () => ({ symbol: undefined }),
  ...[true, false, 'true', 'false', '0', '', 'yes', 0, 1, null].map((cancelled) => () => ({ cancelled })),
];

/** Each gives the times of a key's next trades, from that of its last punctual one. */
const WRONG_TIMES = [
  (last) => [last - LATE_MS],
  (last) => [last - LATE_MS + 1],
  (last) => [last - LATE_MS / 2, last - LATE_MS / 2 + 1, last - LATE_MS],
  (last) => Array.from({ length: 12 }, (_, n) => last - 3 * LATE_MS + n),
  (last) => [Date.UTC(2099, 0), last + 1],
  () => [undefined],
  () => ['soon'],
];

/** Seeded trades that all differ. Three quarters go to partition 0, and the rest to partitions 1 to 3. */
export class Trades {
  count = 0;
  private readonly random = new Random(18);
  private readonly lastTimes = new Map<string, number>();

  take(count: number) {
    const records: { value: string; partition: number }[] = [];
    while (records.length < count) records.push(...this.next());
    return records;
  }

  private next() {
    const { random } = this;
    // The rare symbols have their previous trade far back, and S0 lies in every partition.
    const number = random.between(0, 500) === 0 ? random.between(SYMBOLS, 2 * SYMBOLS) : random.between(0, SYMBOLS);
    const partition = number === 0 ? random.between(0, 3) : Math.max(0, (number % 12) - 8);
    const place = `${partition} ${number}`;
    const last = this.lastTimes.get(place);
    const wrongTimes = last && WRONG_TIMES[random.between(0, 30 * WRONG_TIMES.length)]?.(last);
    const now = START + this.count * INTERVAL_MS;
    if (!wrongTimes) this.lastTimes.set(place, now);
    return (wrongTimes || [now]).map((ts) => ({ value: this.trade(number, ts), partition }));
  }

  private trade(number: number, ts: unknown): string {
    const { random } = this;
    const id = this.count++;
    const trade = {
      id,
      symbol: `S${number}`,
      ts,
      market: { kind: KINDS[number % KINDS.length] },
      price: ((10 + number) * random.between(94, 106)) / 100,
      qty: (id * 37) % 500,
      currency: CURRENCIES[id % CURRENCIES.length],
    };
    const text = JSON.stringify({ ...trade, ...FLAWS[random.between(0, 5 * FLAWS.length)]?.(trade) });
    return id % 997 === 996 ? text.slice(0, 30) : text;
  }
}
