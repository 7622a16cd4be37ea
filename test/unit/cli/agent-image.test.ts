import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { agentImageIn } from '../../../src/cli/agent-image.ts';
import { AGENT_CONTAINER, PATHS, agentCommand } from '../../../src/protocol/pod.ts';

test("the image for `files` is that of this release's agent, and never that of format 1's", () => {
  const { pods } = JSON.parse(
    readFileSync(new URL('../../fixtures/stored/format-1/live.json', import.meta.url), 'utf8'),
  );
  assert.ok(JSON.stringify(pods).includes(AGENT_CONTAINER));
  assert.equal(agentImageIn(pods), undefined);
  for (const command of [agentCommand('run', `${PATHS.payload}/order.json`), agentCommand('serve', '{}')]) {
    const pod = { spec: { containers: [{ name: AGENT_CONTAINER, image: 'new', command }] } };
    assert.equal(agentImageIn([...pods, pod]), 'new');
  }
});
