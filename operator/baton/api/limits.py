"""Every stated limit. docs/limits.md gives the reasons."""

KIB = 1024

TASKS = 2000
MATRIX = 1024
TASK_RUNS = 3000
LAUNCHED = 65_536 * KIB
"""The specs of the children of one run that are ready together, with their values filled in."""
DEPTH = 8
STEPS = 100
RETRIES = 100
FREE_RETRIES = 3
"""How often a pod that was removed before it had a node is made again without using a retry."""
HOLD = 86_400
"""The seconds for which a step may be held at one breakpoint."""
LOCKS = 8
"""The locks of one task."""
LOCKERS = 100
"""The children of one run that hold locks or queue for them at once."""
NESTING = 64
FAULTS = 100
FORESEEN = 100_000
"""The fields and params of a run's tasks that are checked at its start."""
REFERENCE = 1024
CEL_LENGTH = 4096
CEL_COST = 50_000_000
JSONPATH_COST = 100_000
PLAN_CPU = 10
"""The seconds of CPU that the operator gives to one decision about one object."""
RESULT = 256 * KIB
RESULTS = 384 * KIB
KEPT = 128 * KIB
"""Of its tasks' results, what a PipelineRun copies into its own status."""
GUARDS = 128 * KIB
"""What a PipelineRun shows of its guards."""
WORD = 128 * KIB - 1
"""The kernel's limit for one argument or variable is 128 KiB, with the NUL that ends it."""
SCRIPTS = 240 * KIB
VALUE = 1024 * KIB
"""In characters, what references may put into one string or list."""
SUBSTITUTED = 16 * VALUE
"""The same for all the strings of a step or a param together."""
DEFINITION = 1024 * KIB
"""A file that a resolver fetches."""
FETCHED = 4096 * KIB
"""All the remote definitions of one run, each compressed."""
LAYER = 2048 * KIB
"""A layer of a bundle, once unpacked."""
FETCH = 1024 * 1024 * KIB
"""What a git server may send in one reply. It is read as it comes, and not kept."""
OBJECT = 1400 * KIB
"""A run with its status. etcd refuses 1.5 MiB by default."""
DOCUMENT = 3072 * KIB
"""One object in a file, as JSON. The API server takes no more in a request."""
CARRIED = 2048 * KIB
"""The definitions that `baton start` gives a run from files, before they are compressed."""
GUARD_CPU = 10
"""The seconds of CPU that all the costly guards of one run may take together."""
CHECK_CPU = 30
"""The seconds of CPU that checking one object, or reading one remote file, may take."""
WORKER_MEMORY = 393_216 * KIB
"""The memory of a worker process, which does both."""
SNAPSHOT = 32_768 * KIB
"""A run and all the definitions that it uses, before they are compressed."""
