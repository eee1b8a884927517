# What the scripts in this folder share. Source it.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

is_root() { [ "$(id -u)" = 0 ]; }
has() { command -v "$1" >/dev/null; }
die() { echo "$(basename "$0"): $*" >&2; exit 1; }

if is_root; then TOOLS=${CLUSTER_TOOLS:-/opt/kube-tools}; else TOOLS=${CLUSTER_TOOLS:-$HOME/.cache/baton/tools}; fi
export PATH=$ROOT/.venv/bin:$TOOLS/bin:$PATH

# kind where a Docker engine answers, otherwise native. Exported, so that Docker is asked once.
if [ -z "${CLUSTER_DRIVER:-}" ]; then
  if docker info >/dev/null 2>&1; then CLUSTER_DRIVER=kind; else CLUSTER_DRIVER=native; fi
fi
case $CLUSTER_DRIVER in kind | native) ;; *) die "CLUSTER_DRIVER is '$CLUSTER_DRIVER'; it must be kind or native" ;; esac
export CLUSTER_DRIVER

# stage NAME CMD...: a failure does not stop later stages; `summary` reports them all and sets the exit status.
STAGES='' FAILED=0
stage() {
  local name=$1 began=$SECONDS verdict=ok; shift
  echo "=== $name"
  "$@" || { verdict=FAILED; FAILED=1; }
  STAGES+=$(printf '%-7s %4d s  %s' "$verdict" $((SECONDS - began)) "$name")$'\n'
}

summary() {
  printf '\n%s%12d s  in all\n' "$STAGES" "$SECONDS"
  return "$FAILED"
}
