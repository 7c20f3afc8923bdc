// The part of plotly.js that the pages use. It loads in the background, so check that it is there.
type PlotlySpec = import("./core/types.js").Spec;

interface PlotlyElement extends HTMLElement {
  data: PlotlySpec[];
  layout: PlotlySpec;
  on(event: string, listener: (event: { points: PlotlySpec[] }) => unknown): void;
}

declare const Plotly: {
  react(element: HTMLElement, data: PlotlySpec[], layout: PlotlySpec, config: PlotlySpec): Promise<unknown>;
  toImage(chart: PlotlySpec, options: PlotlySpec): Promise<string>;
};

interface Window {
  /** On the static site, this gives the worker that runs the page's Python. */
  slopelabWorker?: () => Worker;
}
