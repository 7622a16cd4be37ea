/** Of our own, for the agent's container and the task's. launcher.sh has the last two as well. */
export const EXIT_CODES = { failed: 1, notRun: 125, stopped: 143 } as const;
