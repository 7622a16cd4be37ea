import type { MemoryKill } from './processes.ts';

export interface Tenant {
  /** The container's count of kills when the attempt started. */
  readonly killsBefore: number;
  hadCompany: boolean;
}

/**
 * Pins the kernel's kills for memory on attempts. The cgroup only counts them. So an attempt that died of KILL answers
 * for one of those in its time, and any other makes a suspect of every attempt that was running.
 */
export class MemoryKills {
  readonly #running = new Set<Tenant>();
  /** By their place in the count. */
  readonly #answeredFor = new Set<number>();

  start(kills: number): Tenant {
    const tenant = { killsBefore: kills, hadCompany: this.#running.size > 0 };
    for (const other of this.#running) other.hadCompany = true;
    this.#running.add(tenant);
    return tenant;
  }

  end(tenant: Tenant, kills: number, diedOfKill: boolean): void {
    this.#running.delete(tenant);
    const own = diedOfKill ? this.#unanswered(tenant, kills) : undefined;
    if (own !== undefined) this.#answeredFor.add(own);
  }

  /** For an attempt that has ended. One that did not die of KILL can still be cleared by another's end. */
  verdict(tenant: Tenant, kills: number, diedOfKill: boolean): MemoryKill | undefined {
    const suspect = diedOfKill ? kills > tenant.killsBefore : this.#unanswered(tenant, kills) !== undefined;
    if (!suspect) return undefined;
    return tenant.hadCompany ? 'crowded' : 'alone';
  }

  #unanswered({ killsBefore }: Tenant, kills: number): number | undefined {
    for (let kill = killsBefore + 1; kill <= kills; kill++) if (!this.#answeredFor.has(kill)) return kill;
    return undefined;
  }
}
