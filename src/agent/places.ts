/** Where things are in the agent's container. The work volume is at the same path in the task's. */
export interface Places {
  work: string;
  gate: string;
  podInfo: string;
  terminationLog: string;
}
