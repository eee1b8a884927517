"""`python -m tests.bench NAME [SIZE...]`, beside a fresh cluster. `hack/bench` provides one."""

import contextlib
import sys

from tests.bench import failover, latency, load
from tests.support import cluster
from tests.support.api import Api

BENCHMARKS = {
    "latency": latency.latency,
    "throughput": load.throughput,
    "history": load.history,
    "idle": load.idle,
    "sizes": load.sizes,
    "fairness": load.fairness,
    "failover": failover.failover,
    "recovery": failover.recovery,
}

if not cluster.present():
    sys.exit("run this through hack/bench")
cluster.apply_crds()
with contextlib.closing(Api()) as api:
    for title, figures in BENCHMARKS[sys.argv[1]](api, *map(int, sys.argv[2:])):
        print(f"\n{title}", *(f"  {name:40}{value:10.2f}" for name, value in figures.items()), sep="\n", flush=True)
