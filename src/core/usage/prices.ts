import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { ModelPrice } from '@pydantic/genai-prices';
import { DAY_MS } from '../base/clock';
import type * as PriceTable from './priceTable';
import { contextOf, NO_USAGE, type TokenUsage } from './requests';

/** Dollars for one of each thing that a request uses. */
export type Rates = TokenUsage;

type PriceOverrides = Record<
  string,
  { input: number; output: number } & Partial<Record<'cacheRead' | 'cacheWrite5m' | 'cacheWrite1h', number>>
>;

/** A model's rates, by the size of the context. The first that it exceeds decides. */
type Tiers = { above: number; rates: Rates }[];

/** Where a price is not given, it is the usual multiple of the input's. */
const MULTIPLES = { cacheRead: 0.1, cacheWrite5m: 1.25, cacheWrite1h: 2 };
/** For a model that belongs to no family that we know. */
const MIDDLE_FAMILY = 'sonnet';

/** What tells the sizes of other makers' models apart. */
const SIZE_WORDS = /\b(pro|flash|lite|mini|nano)\b/g;

export const loadPriceTable = (runtimeFolder: string): typeof PriceTable =>
  createRequire(join(runtimeFolder, 'hub.js'))('./prices.js') as typeof PriceTable;

/** For a process that runs on: the table is loaded when it is first needed, and the user's own prices may change. */
export function livePrices(runtimeFolder: string, settings: () => { prices: PriceOverrides }): () => Prices {
  let latest: { overrides: PriceOverrides; prices: Prices } | undefined;
  return () => {
    const overrides = settings().prices;
    if (latest?.overrides !== overrides)
      latest = { overrides, prices: new Prices(loadPriceTable(runtimeFolder), overrides) };
    return latest.prices;
  };
}

/** List prices, as they were on the day of each request. */
export class Prices {
  /** The models that have no price of their own, each with the one whose price it was given. */
  readonly estimated = new Map<string, string>();
  private readonly known = new Map<string, Map<number, Tiers>>();

  constructor(
    private readonly table: typeof PriceTable,
    private readonly overrides: PriceOverrides = {},
  ) {}

  ratesFor(model: string, at: number, contextTokens: number): Rates {
    const days = this.known.get(model) ?? new Map<number, Tiers>();
    const day = Math.floor(at / DAY_MS);
    let tiers = days.get(day);
    if (!tiers) {
      tiers = tiersOf(this.lookUp(model, new Date(day * DAY_MS)));
      this.known.set(model, days.set(day, tiers));
    }
    return tiers.find(({ above }) => contextTokens > above)?.rates ?? NO_USAGE;
  }

  usdOf(request: TokenUsage & { model: string; at: number }): number {
    return usdAt(this.ratesFor(request.model, request.at, contextOf(request)), request);
  }

  private lookUp(model: string, timestamp: Date): ModelPrice {
    const own = Object.entries(this.overrides)
      .filter(([start]) => model.startsWith(start))
      .sort(([a], [b]) => b.length - a.length)[0]?.[1];
    if (own) {
      const { input, output, cacheRead, cacheWrite5m, cacheWrite1h } = own;
      return {
        input_mtok: input,
        output_mtok: output,
        cache_read_mtok: cacheRead,
        cache_write_mtok: cacheWrite5m,
        cache_write_1h_mtok: cacheWrite1h,
      };
    }
    const { calcPrice } = this.table;
    const find = (id: string) =>
      calcPrice({}, id, { providerId: 'anthropic', timestamp }) ?? calcPrice({}, id, { timestamp });
    // The table has no prices for fast mode, which is dearer.
    const standard = model.replace(/-fast$/, '');
    const listed = find(standard);
    if (listed?.model_price.input_mtok && standard === model) return listed.model_price;

    const standIn = listed?.model_price.input_mtok ? listed : find(this.relativeOf(model));
    if (!standIn) throw new Error(`The price table has nothing for ${model}.`);
    this.estimated.set(model, standIn.model.id);
    return standIn.model_price;
  }

  /** The newest listed model of the same maker and family. */
  private relativeOf(model: string): string {
    const words = model.split(/[^a-z]+/);
    const newest = (providerId: string, isRelated: (id: string) => boolean) =>
      this.table
        .findProvider({ providerId })
        ?.models.map(({ id }) => id)
        .filter(isRelated)
        .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
        .at(-1);
    const size = model.match(SIZE_WORDS)?.join('-') ?? '';
    const maker = this.table.findProvider({ modelId: model })?.id ?? 'anthropic';
    const ofSize = newest(maker, (id) => new RegExp(`^${words[0] ?? ''}-[\\d.]+-?${size}(-preview)?$`).test(id));
    const ofFamily = [...words, MIDDLE_FAMILY].map((family) =>
      newest('anthropic', (id) => id.split('-')[1] === family),
    );
    return [maker === 'anthropic' ? undefined : ofSize, ...ofFamily].find(Boolean) ?? '';
  }
}

export const usdAt = (rates: Rates, usage: TokenUsage): number =>
  usage.input * rates.input +
  usage.output * rates.output +
  usage.cacheRead * rates.cacheRead +
  usage.cacheWrite5m * rates.cacheWrite5m +
  usage.cacheWrite1h * rates.cacheWrite1h +
  usage.webSearches * rates.webSearches;

export const formatUsd = (usd: number): string =>
  `${usd < 0 ? '-' : ''}$${Math.abs(usd)
    .toFixed(2)
    .replace(/\B(?=(\d{3})+\.)/g, ',')}`;

function tiersOf(price: ModelPrice): Tiers {
  const starts = Object.values(price).flatMap((each) =>
    typeof each === 'object' ? each.tiers.map(({ start }) => start) : [],
  );
  return [...new Set([-1, ...starts])]
    .sort((a, b) => b - a)
    .map((above) => {
      const rate = (key: string, units = 1e6) => {
        const each = price[key];
        const amount =
          typeof each === 'object' ? (each.tiers.findLast(({ start }) => start <= above)?.price ?? each.base) : each;
        return amount === undefined ? undefined : amount / units;
      };
      const input = rate('input_mtok') ?? 0;
      const rates = {
        input,
        output: rate('output_mtok') ?? 0,
        cacheRead: rate('cache_read_mtok') ?? input * MULTIPLES.cacheRead,
        cacheWrite5m: rate('cache_write_mtok') ?? input * MULTIPLES.cacheWrite5m,
        cacheWrite1h: rate('cache_write_1h_mtok') ?? input * MULTIPLES.cacheWrite1h,
        webSearches: rate('web_searches_kcount', 1000) ?? 0,
      };
      return { above, rates };
    });
}
