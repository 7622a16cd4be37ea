import type { JSX } from 'preact';
import { Facts, Mark, Section, Why } from './parts.tsx';
import { href, taskHref } from './route.ts';
import { type Scene, needingAttention } from './scene.ts';
import { clock, lookOf, number, spaced } from './words.ts';

const MOST_LISTED = 20;

export function RunPanel({ scene: { route, state, tasks } }: { scene: Scene }): JSX.Element {
  const { namespace, schedule, createdAt, startedAt, finishedAt, errors, warnings, parameters, outputs } = state;
  const urgent = needingAttention(tasks);
  const values = (title: string, pairs: [string, string][]): JSX.Element | false =>
    pairs.length > 0 && (
      <Section title={title}>
        <Facts facts={pairs.map(([name, value]) => [name, <code>{value}</code>])} />
      </Section>
    );
  return (
    <aside class="panel" aria-label="Run">
      <header>
        <h2>This run</h2>
      </header>
      <Why look={lookOf(state)} why={state.why} remedy={state.remedy} />
      {errors.length > 0 && (
        <Section title="Errors in the spec">
          {errors.map(({ field, message }) => (
            <p class="fault">
              <code>{field}</code> {message}
            </p>
          ))}
        </Section>
      )}
      {warnings.length > 0 && (
        <Section title="Warnings">
          {warnings.map((warning) => (
            <p class="fault">{warning}</p>
          ))}
        </Section>
      )}
      {urgent.length > 0 && (
        <Section title="Needs attention" aside={number(urgent.length)}>
          <div class="items">
            {urgent.slice(0, MOST_LISTED).map((task) => (
              <a key={task.name} href={taskHref(route, task.name)}>
                <Mark look={lookOf(task)} />
                <b>{task.label}</b>
                <span class="muted">{spaced(task.reason ?? '')}</span>
              </a>
            ))}
          </div>
        </Section>
      )}
      {values('Outputs', outputs)}
      {values('Parameters', parameters)}
      <Section title="Details">
        <Facts
          facts={[
            ['Namespace', namespace],
            [
              'Schedule',
              schedule && <a href={href({ page: 'runs', schedule: `${namespace}/${schedule}` })}>{schedule}</a>,
            ],
            ['Created', clock(createdAt)],
            ['Started', startedAt && clock(startedAt)],
            ['Finished', finishedAt && clock(finishedAt)],
          ]}
        />
      </Section>
    </aside>
  );
}
