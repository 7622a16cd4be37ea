import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { type Box, type Layout, layout } from '../../draw/layout.ts';
import { type Counts, tally } from '../../client/partitions.ts';
import type { Graph } from '../protocol.ts';
import { Edges, Legend } from './edges.tsx';
import { type Block, type FoldedEdge, type Folding, type Item, boxesOf, fold } from './fold.ts';
import { useKeys } from './hooks.ts';
import { Bar, Mark } from './parts.tsx';
import { taskHref } from './route.ts';
import { type Scene, type SceneTask, needingAttention } from './scene.ts';
import { Viewport } from './viewport.tsx';
import { countsInWords, elapsed, lookOf, mostTelling, number, plural, spaced, total } from './words.ts';

const NODE = { width: 148, height: 48 };
const PILE = { width: 168, height: 80 };
// Roughly what a stage's title and each letter of its note take.
const TITLE = { width: 84, letter: 5.6 };
const MOST_SINGLED_OUT = 3;

function draw(graph: Graph, folding: Folding): Layout<FoldedEdge> & { blocks: Block[] } {
  const { blocks, edges } = fold(graph, folding);
  const groups = blocks.map(({ id, stages, items, folded }) => {
    const nodes = items.map((item) => ({ id: item.id, ...(item.folded ? PILE : NODE) }));
    const width = TITLE.width + TITLE.letter * graph.stages[stages[0]!]!.note.length;
    return folded ? { id, nodes, ...PILE } : { id, nodes, width };
  });
  return { blocks, ...layout(groups, edges) };
}

function placed({ x, y, width, height }: Box): Record<string, string> {
  return { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
}

export function GraphView({ scene, matches }: { scene: Scene; matches?: Set<string> }): JSX.Element {
  const { graph, route, tasks } = scene;
  const [open, setOpen] = useState<Folding['open']>(new Set());
  const [anchor, setAnchor] = useState<string>();
  const hidden = useMemo(() => {
    const piles = boxesOf(fold(graph, { open: new Set(), shown: [] }).blocks).filter(({ folded }) => folded);
    return new Set(piles.flatMap((pile) => pile.tasks));
  }, [graph]);
  const urgent = needingAttention(tasks).slice(0, MOST_SINGLED_OUT);
  // Only a task that would be folded away changes the drawing by being chosen.
  const shown = [route.task ?? '', ...urgent.map(({ name }) => name)].filter((name) => hidden.has(name));
  const drawing = useMemo(() => draw(graph, { open, shown }), [graph, open, shown.join()]);

  const boxes = useMemo(() => boxesOf(drawing.blocks), [drawing]);
  const boxOf = (id = ''): Box | undefined => drawing.nodes.get(id) ?? drawing.groups.get(id);

  function change(item: Item, how: (ids: Set<string>) => Set<string>): void {
    setOpen(how(new Set(open === 'all' ? drawing.blocks.flatMap(({ opened }) => opened) : open)));
    setAnchor(item.tasks[0]);
  }
  const toggleAll = (): void => setOpen(open === 'all' ? new Set() : 'all');
  useKeys({ u: toggleAll });
  useLayoutEffect(() => setAnchor(undefined), [route.task]);
  const watched = anchor ?? route.task ?? urgent[0]?.name ?? graph.tasks[0]!.name;

  return (
    <section class="graph card" aria-label="Graph">
      <Viewport
        size={drawing}
        target={boxOf(boxes.find((box) => box.tasks.includes(watched))?.id)}
        legend={<Legend graph={graph} />}
        controls={hidden.size > 0 && <button onClick={toggleAll}>{open === 'all' ? 'Fold all' : 'Unfold all'}</button>}
      >
        {drawing.blocks
          .filter(({ folded }) => !folded)
          .map((block) => {
            const { note } = graph.stages[block.stages[0]!]!;
            const refold = (): void => change(block, (ids) => ids.difference(new Set(block.opened)));
            return (
              <div
                key={block.id}
                class="stage"
                style={placed(boxOf(block.id)!)}
                data-look={mostTelling(countsOf(scene, block))}
              >
                <header>
                  <b>{titleOf(block)}</b>
                  <span title={note}>{note}</span>
                  {block.opened.length > 0 && <button onClick={refold}>fold</button>}
                </header>
              </div>
            );
          })}
        <Edges drawing={drawing} selected={route.task} />
        {boxes.map((item) => {
          const dim = matches !== undefined && !item.tasks.some((name) => matches.has(name));
          const props = { scene, box: boxOf(item.id)!, dim };
          return item.folded ? (
            <Pile key={item.id} {...props} item={item} onOpen={() => change(item, (ids) => ids.add(item.id))} />
          ) : (
            <Node key={item.id} {...props} task={tasks.get(item.id)!} />
          );
        })}
      </Viewport>
    </section>
  );
}

function countsOf({ tasks }: Scene, item: Item): Counts {
  return tally(item.tasks.map((name) => tasks.get(name)!.phase));
}

function titleOf(item: Item | Block): string {
  if (!('stages' in item)) return plural(item.tasks.length, 'task');
  return item.stages.length > 1 ? plural(item.stages.length, 'stage') : `Stage ${item.stages[0]! + 1}`;
}

type BoxProps = { scene: Scene; box: Box; dim: boolean };

function Pile({ scene, box, dim, item, onOpen }: BoxProps & { item: Item; onOpen: () => void }): JSX.Element {
  const counts = countsOf(scene, item);
  return (
    <button class="folded" style={placed(box)} data-dim={dim} onClick={onOpen}>
      <span class="line">
        <Mark look={mostTelling(counts)} />
        <b>{titleOf(item)}</b>
        <span class="muted">unfold</span>
      </span>
      <small>{countsInWords(counts)}</small>
      <Bar counts={counts} />
    </button>
  );
}

function Node({ scene, task, box, dim }: BoxProps & { task: SceneTask }): JSX.Element {
  const { name, label, partitions } = task;
  return (
    <a
      class="node"
      href={taskHref(scene.route, name)}
      style={placed(box)}
      title={label}
      data-task={name}
      data-look={lookOf(task)}
      data-dim={dim}
      aria-current={name === scene.route.task}
    >
      <Mark look={lookOf(task)} />
      <b>{label}</b>
      <small>{caption(task, scene.now)}</small>
      {partitions && <Bar counts={partitions} />}
    </a>
  );
}

function caption(task: SceneTask, now: number): string {
  const { phase, reason, partitions, attempts = 0, approvalToken } = task;
  if (approvalToken) return 'needs approval';
  const said =
    reason && reason !== 'WaitingForParents' && (phase !== 'Running' || reason === 'BackingOff') && spaced(reason);
  if (phase === 'Pending' || phase === 'Skipped') return said || phase.toLowerCase();
  const detail = partitions
    ? `${number(partitions.Succeeded ?? 0)}/${number(total(partitions))}`
    : said || (attempts > 1 && `attempt ${attempts}`);
  return [elapsed(task, now), detail].filter(Boolean).join(' · ');
}
