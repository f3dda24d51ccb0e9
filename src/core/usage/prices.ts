import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { ModelPrice } from '@pydantic/genai-prices';
import { DAY_MS } from '../base/clock';
import type { Settings } from '../settings/schema';
import {
  compareVersions,
  familyOf,
  isAnthropics,
  isFree,
  plainModel,
  splitName,
  versionOf,
  type Tier,
} from './modelNames';
import type * as PriceTable from './priceTable';
import { contextOf, NO_USAGE, type ApiRequest, type ClientTotal, type TokenUsage } from './requests';

/** Dollars for one of each thing that a request uses. */
export type Rates = TokenUsage;

type PriceOverrides = Settings['prices'];

/** A model's rates, by the size of the context. The first that it exceeds decides. */
type Steps = { above: number; rates: Rates }[];

interface Tariff {
  steps: Steps;
  source: 'user' | 'list' | 'none';
  /** Where it has no price of its own, the model whose price it was given. */
  pricedAs?: string;
}

type Priced = Omit<ApiRequest, 'id'>;

/** Where a price is not given, it is the usual multiple of the input's. */
const MULTIPLES = { cacheRead: 0.1, cacheWrite5m: 1.25, cacheWrite1h: 2 };
/** Only the proportions count: they share a client's own figure among the tokens of a model that we cannot place. */
const USUAL_PROPORTIONS = { input_mtok: 1, output_mtok: 5 };

// The table lacks these two surcharges of Anthropic's. They are what its own client charges.
const REGIONAL_MULTIPLE = 1.1;
const fastMultipleOf = (model: string) => (/opus-4-[67]/.test(model) ? 6 : 2);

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

/** The user's own prices, else the client's own figure, else list prices as they were on the day of each request. */
export class Prices {
  private readonly estimated = new Map<string, string>();
  private readonly unpriced = new Set<string>();
  private readonly known = new Map<string, Map<number, Tariff>>();
  private readonly scales = new WeakMap<ClientTotal, number>();

  constructor(
    private readonly table: typeof PriceTable,
    private readonly overrides: PriceOverrides = {},
  ) {}

  /** Of all that has been priced so far: the models that were given another's price, and those that count as $0 for want of one. */
  doubts(): PriceDoubts {
    return {
      estimatedModels: [...this.estimated].map(([model, pricedAs]) => ({ model, pricedAs })),
      unpricedModels: [...this.unpriced],
    };
  }

  isUnpriced({ model, at, clientUsd }: Priced): boolean {
    return clientUsd === undefined && this.tariffOf(model, at).source === 'none';
  }

  ratesFor(model: string, at: number, contextTokens: number): Rates {
    const tariff = this.tariffOf(model, at);
    if (tariff.pricedAs) this.estimated.set(model, tariff.pricedAs);
    if (tariff.source !== 'none') return ratesAt(tariff, contextTokens);
    this.unpriced.add(model);
    return NO_USAGE;
  }

  ratesOf(request: Priced): Rates {
    const { model, at, clientUsd, clientTotal } = request;
    if ((clientUsd ?? clientTotal) === undefined || this.tariffOf(model, at).source === 'user')
      return this.ratesFor(model, at, pricedTokensOf(request));
    const rates = this.ownRatesOf(request);
    const scale = clientTotal ? this.scaleOf(clientTotal) : (clientUsd ?? 0) / (usdAt(rates, request) || Infinity);
    return { ...times(rates, scale), webSearches: rates.webSearches * scale };
  }

  usdOf(request: Priced): number {
    return usdAt(this.ratesOf(request), request);
  }

  private ownRatesOf(request: Priced): Rates {
    return ratesAt(this.tariffOf(request.model, request.at), pricedTokensOf(request));
  }

  private scaleOf(total: ClientTotal): number {
    let scale = this.scales.get(total);
    if (scale === undefined) {
      const ours = total.requests.reduce((usd, request) => usd + usdAt(this.ownRatesOf(request), request), 0);
      this.scales.set(total, (scale = total.usd / (ours || Infinity)));
    }
    return scale;
  }

  private tariffOf(model: string, at: number): Tariff {
    const days = this.known.get(model) ?? new Map<number, Tariff>();
    const day = Math.floor(at / DAY_MS);
    let tariff = days.get(day);
    if (!tariff) this.known.set(model, days.set(day, (tariff = this.lookUp(model, new Date(day * DAY_MS)))));
    return tariff;
  }

  private lookUp(name: string, timestamp: Date): Tariff {
    const { model, tier, isRegional } = splitName(name);
    const own = this.overrideFor(name);
    if (!own && isFree(name)) return { steps: [], source: 'list' };
    const listed = this.listed(model, timestamp);
    const standard = listed ?? this.listed(this.relativeOf(model), timestamp);
    const isFastMode = tier === 'fast' && isAnthropics(model);
    const inTier = tier && standard && !isFastMode ? this.inTier(standard.id, tier, timestamp) : undefined;
    const regional = isRegional ? REGIONAL_MULTIPLE : 1;
    const fast = isFastMode ? fastMultipleOf(model) : 1;
    if (own) {
      // A price that is given for a name with its surcharge has that in it.
      const named = splitName(own.start);
      const tiered = named.tier ? 1 : fast * (inTier?.multiple ?? 1);
      return { steps: stepsOf(own.price, tiered * (named.isRegional ? 1 : regional)), source: 'user' };
    }
    if (!standard) return { steps: stepsOf(USUAL_PROPORTIONS), source: 'none' };
    const isExact = listed && (!tier || isFastMode || inTier);
    const steps = stepsOf(inTier?.price ?? standard.price, fast * regional);
    return { steps, source: 'list', pricedAs: isExact ? undefined : standard.id };
  }

  private overrideFor(name: string): { start: string; price: ModelPrice } | undefined {
    const [found] = Object.entries(this.overrides)
      .filter(([start]) => name.startsWith(start) || plainModel(name).startsWith(plainModel(start) || start))
      .sort(([a], [b]) => b.length - a.length);
    if (!found) return undefined;
    const [start, { input, output, cacheRead, cacheWrite5m, cacheWrite1h }] = found;
    const price = {
      input_mtok: input,
      output_mtok: output,
      cache_read_mtok: cacheRead,
      cache_write_mtok: cacheWrite5m,
      cache_write_1h_mtok: cacheWrite1h,
    };
    return { start, price };
  }

  private listed(model: string | undefined, timestamp: Date, tier?: Tier) {
    const priceContext = tier && { service_tier: tier };
    const found = model ? this.table.calcPrice({}, model, { timestamp, priceContext }) : undefined;
    return found?.model_price.input_mtok ? { id: found.model.id, price: found.model_price } : undefined;
  }

  /** The table has a tier's price only from the day when it was first checked, so an earlier request gets today's. */
  private inTier(model: string, tier: Tier, timestamp: Date) {
    const inputOf = (price: ModelPrice = {}) => stepsOf(price).at(-1)?.rates.input ?? 0;
    for (const day of [timestamp, new Date()]) {
      const price = this.listed(model, day, tier)?.price;
      const multiple = inputOf(price) / inputOf(this.listed(model, day)?.price);
      if (price && multiple !== 1) return { price, multiple };
    }
    return undefined;
  }

  /** Of the listed models of its family, the newest that is no newer, or else the oldest. */
  private relativeOf(model: string): string | undefined {
    const family = (this.table.findProvider({ modelId: model })?.models ?? [])
      .map(({ id }) => id)
      .filter((id) => familyOf(id) === familyOf(model))
      .sort((a, b) => compareVersions(versionOf(a), versionOf(b)));
    const version = versionOf(model);
    return family.findLast((id) => version.length === 0 || compareVersions(versionOf(id), version) <= 0) ?? family[0];
  }
}

export interface PriceDoubts {
  estimatedModels: { model: string; pricedAs: string }[];
  unpricedModels: string[];
}

const pricedTokensOf = (request: Priced) => request.pricedAtTokens ?? contextOf(request);
const ratesAt = ({ steps }: Tariff, tokens: number) => steps.find(({ above }) => tokens > above)?.rates ?? NO_USAGE;

/** A surcharge is on tokens alone. */
const times = (rates: Rates, multiple: number): Rates => ({
  input: rates.input * multiple,
  output: rates.output * multiple,
  cacheRead: rates.cacheRead * multiple,
  cacheWrite5m: rates.cacheWrite5m * multiple,
  cacheWrite1h: rates.cacheWrite1h * multiple,
  webSearches: rates.webSearches,
});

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

function stepsOf(price: ModelPrice, multiple = 1): Steps {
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
      return { above, rates: times(rates, multiple) };
    });
}
