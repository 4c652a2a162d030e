export const isQuick = process.argv.includes('--quick');

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)];
}

export const median = (values: number[]): number => percentile(values, 0.5);

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of `runs` calls, in milliseconds, after a few that warm up. */
export async function medianMs(runs: number, work: (run: number) => unknown): Promise<number> {
  const warmUps = Math.ceil(runs / 4);
  const times: number[] = [];
  for (let run = 0; run < warmUps + runs; run++) times.push(await timed(() => work(run)));
  return median(times.slice(warmUps));
}

const digits = (value: number): string =>
  value.toLocaleString('en', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 2 });

export const ms = (value: number): string => `${digits(value)} ms`;
export const perSecond = (value: number): string => `${digits(value)}/s`;
export const megabytes = (bytes: number): string => `${digits(bytes / 2 ** 20)} MB`;
export const times = (ratio: number): string => `${ratio.toFixed(ratio < 1 ? 2 : ratio < 10 ? 1 : 0)}×`;
export const count = (value: number): string => value.toLocaleString('en');

export function printTable(title: string, heads: string[], rows: (string | number)[][]): void {
  const line = (cells: (string | number)[]): string => `| ${cells.join(' | ')} |`;
  console.log([`\n### ${title}\n`, line(heads), line(heads.map(() => '---')), ...rows.map(line)].join('\n'));
}
