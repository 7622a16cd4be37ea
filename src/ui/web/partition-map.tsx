import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { partitionPhases, tally } from '../../client/partitions.ts';
import { type Extent, cellsOf } from './cells.ts';
import type { TaskDetail } from '../protocol.ts';
import { Section } from './parts.tsx';
import { type RunRoute, href } from './route.ts';
import { countsInWords, mostTelling, number } from './words.ts';

const LEAST_ZOOM = 100;

/** A cell for each partition, or for each run of them; choosing one of those looks inside it. */
export function PartitionMap({
  route,
  detail: { status, unit },
}: {
  route: RunRoute;
  detail: TaskDetail;
}): JSX.Element {
  const [zoomed, setZoomed] = useState<Extent>();
  const phases = useMemo(() => partitionPhases(status), [status]);
  const extent = zoomed && zoomed.to <= phases.length ? zoomed : { from: 0, to: phases.length };
  const cells = useMemo(() => cellsOf(phases, extent), [phases, zoomed]);
  const summary = useMemo(() => countsInWords(tally(phases)), [phases]);
  const chosen = unit?.partition ?? 0;
  // Set only when the choice changes: a change of status must not undo what is being typed.
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current) field.current.valueAsNumber = chosen;
  }, [chosen, phases.length]);
  const select = (partition: number): void => location.assign(href({ ...route, partition, attempt: undefined }));
  const range = ({ from, to }: Extent): string => (to - from > 1 ? `${number(from)}–${number(to - 1)}` : number(from));

  function choose({ from, to }: Extent): void {
    if (to - from === 1) return select(from);
    const start = from - (from % LEAST_ZOOM);
    setZoomed({ from: start, to: Math.min(phases.length, Math.max(to, start + LEAST_ZOOM)) });
  }
  const nextFailed = [phases.indexOf('Failed', chosen + 1), phases.indexOf('Failed')].find(
    (at) => at >= 0 && at !== chosen,
  );

  return (
    <Section title="Partitions" aside={summary || 'none'}>
      <div class="cells" data-few={cells.length <= 40 && phases.length <= 100}>
        {cells.map((cell) => {
          const words = `${range(cell)}: ${countsInWords(cell.counts)}`;
          const current = cell.from <= chosen && chosen < cell.to;
          return (
            <button
              key={cell.from}
              data-look={mostTelling(cell.counts)}
              title={words}
              aria-label={words}
              aria-current={current}
              tabIndex={-1}
              onClick={() => choose(cell)}
            >
              {cell.from}
            </button>
          );
        })}
      </div>
      {unit && (
        <div class="picker">
          <label>
            Partition
            <input
              type="number"
              min={0}
              max={phases.length - 1}
              ref={field}
              onChange={({ currentTarget: input }) =>
                input.value && input.reportValidity() && select(input.valueAsNumber)
              }
            />
          </label>
          {unit.item !== undefined && (
            <code>{typeof unit.item === 'string' ? unit.item : JSON.stringify(unit.item)}</code>
          )}
          {nextFailed !== undefined && <button onClick={() => select(nextFailed)}>Next failed</button>}
          {extent === zoomed && <button onClick={() => setZoomed(undefined)}>{range(extent)} ×</button>}
        </div>
      )}
    </Section>
  );
}
