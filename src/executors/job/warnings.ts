/** A refusal of a Job's pods, or a failure of a pod's volumes. Kubernetes tells of these only in Events. */
export interface Warning {
  /** The Event's. */
  uid: string;
  namespace: string;
  /** The name of the Job or pod. */
  object: string;
  message: string;
}

export const WARNING_SELECTORS = [
  'involvedObject.kind=Job,reason=FailedCreate',
  'involvedObject.kind=Pod,reason=FailedMount',
];

/** The latest warning about each object. */
export class Warnings {
  readonly #latest = new Map<string, Warning>();

  about(namespace: string, object: string): string | undefined {
    return this.#latest.get(`${namespace}/${object}`)?.message;
  }

  /** Gives the names of the Jobs that it may concern. */
  add(warning: Warning): string[] {
    const { namespace, object } = warning;
    this.#latest.set(`${namespace}/${object}`, warning);
    // A pod is named after its Job, with an index if there is one, and a random end.
    return [object, object.replace(/-[a-z0-9]{5}$/, ''), object.replace(/-\d+-[a-z0-9]{5}$/, '')];
  }

  remove({ namespace, object, uid }: Warning): void {
    if (this.#latest.get(`${namespace}/${object}`)?.uid === uid) this.#latest.delete(`${namespace}/${object}`);
  }
}
