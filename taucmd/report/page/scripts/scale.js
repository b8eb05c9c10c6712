// From values to pixels, and round values for an axis.

/** Round values from `low` to `high`, about `count` of them.
 * @param {number} low @param {number} high @param {number} count */
export function roundValues(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const found = [];
  for (let index = Math.ceil(low / step - 1e-9); index * step <= high + step * 1e-9; index++) {
    found.push(Number((index * step).toPrecision(12)) + 0);
  }
  return found;
}

/** @param {number} low @param {number} high @param {number} count */
function roundPowers(low, high, count) {
  const base = Math.log2(high / low) <= count ? 2 : 10;
  const [first, last] = [low, high].map((value) => Math.log(value) / Math.log(base));
  if (last - first < 1.5) return roundValues(low, high, count);
  const exponents = roundValues(first, last, Math.min(count, last - first));
  return exponents.map((exponent) => base ** exponent);
}

export class Scale {
  /**
   * @param {number[]} values That it must hold.
   * @param {[number, number]} pixels Of its low and its high end.
   * @param {{log?: boolean, from_zero?: boolean, margin?: number}} options
   */
  constructor(values, pixels, { log = false, from_zero = false, margin = 0.05 } = {}) {
    this.pixels = pixels;
    this.log = log;
    const spread = values.map((value) => this.#spread(value)).filter(Number.isFinite);
    const high = spread.length ? spread.reduce((a, b) => Math.max(a, b)) : 1;
    const low = spread.reduce((a, b) => Math.min(a, b), from_zero && !log ? 0 : high);
    const room = high > low ? margin * (high - low) : Math.abs(high) / 10 || 1;
    this.low = from_zero && !log && low === 0 ? 0 : low - room;
    this.high = high + room;
  }

  /** @param {number} value */
  #spread(value) {
    return this.log ? Math.log(value) : value;
  }

  /** @param {number} value */
  pixel(value) {
    const along = (this.#spread(value) - this.low) / (this.high - this.low);
    const [from, to] = this.pixels;
    return from + Math.min(Math.max(along || 0, 0), 1) * (to - from);
  }

  /** @param {number} pixel */
  value(pixel) {
    const [from, to] = this.pixels;
    const spread = this.low + ((pixel - from) / (to - from)) * (this.high - this.low);
    return this.log ? Math.exp(spread) : spread;
  }

  /** @param {number} gap The least pixels between two. */
  ticks(gap) {
    const count = Math.max(Math.abs(this.pixels[1] - this.pixels[0]) / gap, 2);
    const [low, high] = this.pixels.map((pixel) => this.value(pixel));
    return (this.log ? roundPowers : roundValues)(low, high, count);
  }
}
