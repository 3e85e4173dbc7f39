import { test } from 'vitest';
import { drillBlocks, expectDrilled } from '../support/drill.js';
import { target, world } from './support/cluster.js';

/** Puts a forwarded port before each `sql`. The URI names port 5432, so that is the local one too. */
const FORWARDING = `
eval "direct_$(declare -f sql)"
sql() (
  on "$1" version >/dev/null
  kubectl --kubeconfig "$work/$1" port-forward -n "$(namespace_of "$2")" "service/$2-rw" 5432 >"$work/forward" &
  trap "kill $!" EXIT
  until grep -q Forwarding "$work/forward"; do kill -0 $!; sleep 0.2; done
  direct_sql "$@"
)`;

test('the qualification drill gets real rows back, with CloudNativePG', async ({ skip }) => {
  skip(!target.drill, 'it needs --drill, and a plane acme/prod that has CloudNativePG');
  // Its last block deletes the cluster.
  const [functions, ...steps] = (await drillBlocks()).slice(0, -1);
  const script = [functions, FORWARDING, ...steps, 'rm -r "$work"']
    .join('\n')
    .replace('-f examples/bucket.yaml', '');
  expectDrilled(await world.run('/bin/bash', ['-euo', 'pipefail', '-c', script]));
}, 7_200_000);
