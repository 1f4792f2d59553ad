// Lines over the last minutes, with the latest values above them. Pointing at a moment shows that moment's values.
import type { Sample } from "../api.js";
import { element, shape } from "./dom.js";
import { count, duration } from "./format.js";

interface Series {
  readonly label: string;
  readonly className: string;
  readonly value: (sample: Sample) => number | undefined;
}

interface Plot {
  readonly series: readonly Series[];
  readonly format: (value: number) => string;
  /** So that one slow second does not flatten all the others. */
  readonly isLogarithmic: boolean;
}

export const THROUGHPUT: Plot = {
  format: count,
  isLogarithmic: false,
  series: [
    { label: "statements/s", className: "main", value: (sample) => sample.statementsPerSecond },
    { label: "errors/s", className: "bad", value: (sample) => sample.errorsPerSecond },
  ],
};

export const LATENCY: Plot = {
  format: duration,
  isLogarithmic: true,
  series: [
    { label: "median", className: "main", value: (sample) => sample.medianMs },
    { label: "99th percentile", className: "second", value: (sample) => sample.p99Ms },
  ],
};

const HEIGHT = 124;
const MARGIN = { left: 52, right: 4, top: 8, bottom: 20 };
const MIN_SPAN_MS = 60_000;

interface Heights {
  /** The values that have a line across. */
  readonly levels: readonly number[];
  /** From 0 at the bottom to 1 at the top. */
  share(value: number): number;
}

interface Scale {
  readonly spanMs: number;
  readonly levels: readonly number[];
  x(ageMs: number): number;
  y(value: number): number;
}

function linear(values: readonly number[]): Heights {
  const highest = Math.max(2, ...values);
  const power = 10 ** Math.floor(Math.log10(highest));
  const top = [1, 2, 4, 6, 8, 10].map((step) => step * power).find((candidate) => candidate >= highest)!;
  return { levels: [0, top / 2, top], share: (value) => value / top };
}

function logarithmic(values: readonly number[]): Heights {
  const bottom = Math.floor(Math.log10(Math.min(0.1, ...values)));
  const halfSpan = Math.ceil((Math.log10(Math.max(1, ...values)) - bottom) / 2);
  return {
    levels: [0, 1, 2].map((step) => 10 ** (bottom + step * halfSpan)),
    share: (value) => (Math.log10(value) - bottom) / (2 * halfSpan),
  };
}

const ageOf = (sample: Sample, history: readonly Sample[]): number => history.at(-1)!.atMs - sample.atMs;

function scaleFor({ series, isLogarithmic }: Plot, history: readonly Sample[], width: number): Scale {
  const values = series.flatMap(({ value }) => history.flatMap((sample) => value(sample) ?? []));
  const { levels, share } = isLogarithmic ? logarithmic(values) : linear(values);
  const spanMs = Math.max(Math.ceil(ageOf(history[0], history) / MIN_SPAN_MS - 0.05), 1) * MIN_SPAN_MS;
  return {
    spanMs,
    levels,
    x: (ageMs) => width - MARGIN.right - Math.min(ageMs / spanMs, 1) * (width - MARGIN.left - MARGIN.right),
    y: (value) => HEIGHT - MARGIN.bottom - share(value) * (HEIGHT - MARGIN.top - MARGIN.bottom),
  };
}

function axes({ format }: Plot, { x, y, spanMs, levels }: Scale): SVGElement[] {
  const grid = levels.flatMap((value) => [
    shape("line", { class: "grid", x1: x(spanMs), x2: x(0), y1: y(value), y2: y(value) }),
    shape("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, format(value)),
  ]);
  return [
    ...grid,
    shape("text", { x: x(spanMs), y: HEIGHT - 3 }, `${spanMs / 60_000} min ago`),
    shape("text", { x: x(0), y: HEIGHT - 3, "text-anchor": "end" }, "now"),
  ];
}

/** A sample without a value leaves a gap. */
function line({ value, className }: Series, history: readonly Sample[], { x, y }: Scale): SVGElement {
  const steps = history.map((sample, index) => {
    const level = value(sample);
    if (level === undefined) return "";
    const goesOn = index > 0 && value(history[index - 1]) !== undefined;
    return `${goesOn ? "L" : "M"}${x(ageOf(sample, history)).toFixed(1)},${y(level).toFixed(1)}h0`;
  });
  return shape("path", { class: className, d: steps.join("") });
}

function readings({ series, format }: Plot, sample: Sample): HTMLElement[] {
  return series.map(({ label, className, value }) => {
    const level = value(sample);
    return element(
      "span",
      `reading ${className}`,
      element("b", "", level === undefined ? "–" : format(level)),
      label,
    );
  });
}

export function drawPlot(parent: HTMLElement, plot: Plot, history: readonly Sample[]): void {
  const latest = history.at(-1);
  if (!latest) return;
  const width = parent.clientWidth;
  const scale = scaleFor(plot, history, width);
  const legend = element("div", "legend", ...readings(plot, latest));
  const lines = plot.series.map((series) => line(series, history, scale)).reverse();
  const picture = shape(
    "svg",
    { class: "plot", viewBox: `0 0 ${width} ${HEIGHT}`, height: HEIGHT },
    ...axes(plot, scale),
    ...lines,
  );
  picture.onpointermove = ({ offsetX }) => {
    const sample = history.find((candidate) => scale.x(ageOf(candidate, history)) >= offsetX) ?? latest;
    const time = element("span", "quiet", `at ${new Date(sample.atMs).toLocaleTimeString()}`);
    legend.replaceChildren(...readings(plot, sample), time);
  };
  if (!parent.querySelector("svg:hover")) parent.replaceChildren(legend, picture);
}
