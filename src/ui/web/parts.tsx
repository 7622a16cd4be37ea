/** Small pieces that every page uses. */
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Counts } from '../../client/partitions.ts';
import { useKeys } from './hooks.ts';
import { type Look, PHASE_ORDER, countsInWords, number } from './words.ts';

const ICONS = {
  Pending: '',
  Running: 'M8 1.8a6.2 6.2 0 0 1 6.2 6.2',
  Succeeded: 'M5 8.3l2.1 2.1L11 6',
  Failed: 'M5.7 5.7l4.6 4.6m0-4.6l-4.6 4.6',
  Invalid: 'M8 4.6v4M8 11.2v.1',
  Skipped: 'M4 12L12 4',
  Cancelled: 'M5.2 8h5.6',
  Suspended: 'M6.4 5.5v5M9.6 5.5v5',
  Approval: 'M6.3 6.3a1.7 1.7 0 1 1 2.5 1.5c-.5.3-.8.6-.8 1.1M8 11.3v.1',
} satisfies Record<Look, string>;

/** Each phase has a shape as well as a colour. */
export function Mark({ look }: { look: Look }): JSX.Element {
  return (
    <svg class="mark" data-look={look} viewBox="0 0 16 16" role="img" aria-label={look}>
      <circle cx="8" cy="8" r="6.2" />
      <path d={ICONS[look]} />
    </svg>
  );
}

export function Badge({ look }: { look: Look }): JSX.Element {
  return (
    <span class="badge" data-look={look}>
      <Mark look={look} />
      {look === 'Approval' ? 'Needs approval' : look}
    </span>
  );
}

export function Bar({ counts }: { counts: Counts }): JSX.Element {
  return (
    <span class="bar" role="img" aria-label={countsInWords(counts)} title={countsInWords(counts)}>
      {PHASE_ORDER.filter((phase) => counts[phase]).map((phase) => (
        <i key={phase} data-look={phase} style={{ flexGrow: counts[phase] }} />
      ))}
    </span>
  );
}

export function Problem({ text }: { text?: string }): JSX.Element | null {
  return text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;
}

export function Why({ look, why, remedy }: { look: Look; why: string; remedy?: string }): JSX.Element {
  return (
    <p class="why" data-look={look}>
      {why}
      {remedy && <small>{remedy.split('`').map((part, at) => (at % 2 === 1 ? <code>{part}</code> : part))}</small>}
    </p>
  );
}

type Titled = { title: string; children?: ComponentChildren };

export function Empty({ title, children }: Titled): JSX.Element {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Section({ title, aside, children }: Titled & { aside?: ComponentChildren }): JSX.Element {
  return (
    <section class="section" aria-label={title}>
      <header>
        <h3>{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Those with no value are left out. */
export function Facts({ facts }: { facts: [string, ComponentChildren][] }): JSX.Element {
  return (
    <dl class="facts">
      {facts.flatMap(([name, value]) => (value === undefined ? [] : [<dt>{name}</dt>, <dd>{value}</dd>]))}
    </dl>
  );
}

export function Dialog({ title, children, onClose }: Titled & { onClose: () => void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

type SearchProps = { label: string; value: string; onInput: (value: string) => void; onEnter: () => void };

export function Search({ label, value, onInput, onEnter }: SearchProps): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ '/': () => input.current!.select() });
  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === 'Enter' || key === 'Escape') input.current!.blur();
    if (key === 'Enter') onEnter();
    if (key === 'Escape') onInput('');
  }
  return (
    <label class="search">
      <input
        ref={input}
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <kbd>/</kbd>
    </label>
  );
}

type ChipsProps = { looks: Look[]; chosen?: Look; onChoose: (look?: Look) => void };

/** Counts things by look, and filters by one. */
export function Chips({ looks, chosen, onChoose }: ChipsProps): JSX.Element {
  const groups = Map.groupBy(looks, (look) => look);
  const present = (Object.keys(ICONS) as Look[]).filter((look) => groups.has(look) || look === chosen);
  return (
    <div class="chips">
      {present.map((look) => (
        <button key={look} aria-pressed={look === chosen} onClick={() => onChoose(look === chosen ? undefined : look)}>
          <Mark look={look} />
          <b>{number(groups.get(look)?.length ?? 0)}</b> {look === 'Approval' ? 'to approve' : look.toLowerCase()}
        </button>
      ))}
    </div>
  );
}
