# The cluster for a Linux machine with no Docker and no image registry. Sourced by hack/cluster.
# It lives in a network namespace with no way out, which is why its kubelet may accept anonymous requests.

STATE=/var/lib/baton-clusters/$NAME
RUN=/run/baton-clusters/$NAME
NETNS=baton.$NAME
CGROUP=baton.$NAME
NODE_IP=10.77.0.1
VOLUMES=${CLUSTER_VOLUMES:-300}

inside() { nsenter --net="/run/netns/$NETNS" env NO_PROXY='*' no_proxy='*' "$@"; }
run() { exec nsenter --net="/run/netns/$NETNS" env NO_PROXY='*' no_proxy='*' "$@"; }
ctr_() { ctr --address "$STATE/containerd.sock" --connect-timeout 2s --namespace k8s.io "$@"; }
load() { ctr_ images import "$1" >/dev/null; }
cgroup_mounts() { awk '$3 ~ /^cgroup2?$/ && $2 ~ "^/sys/fs/cgroup" {print $2}' /proc/mounts; }

# The command line is kept, so that `start` can repeat it.
launch() {
  local part=$1; shift
  printf '%s\n' "$@" >"$STATE/command/$part"
  setsid nsenter --net="/run/netns/$NETNS" env -i PATH="$PATH" "$@" </dev/null >>"$STATE/log/$part.log" 2>&1 &
  echo $! >"$STATE/pid/$part"
}

await() {
  local what=$1; shift
  for _ in $(seq 600); do "$@" >/dev/null 2>&1 && return; sleep 0.2; done
  tail -n 5 "$STATE"/log/*.log >&2
  die "$what is not ready; see $STATE/log"
}

ready() {
  case $1 in
    apiserver) await "the API server" inside kubectl get --raw /readyz ;;
    kubelet) await "the kubelet" inside kubectl get --raw /api/v1/nodes/node/proxy/healthz ;;
  esac
}

# A pid file can outlive its process, so a pid counts only if it is inside this cluster's namespace.
running() { [ -e "$STATE/pid/$1" ] && grep -qxf "$STATE/pid/$1" <(ip netns pids "$NETNS" 2>/dev/null); }
stopped() { ! running "$1"; }
known() { [ -f "$STATE/command/$1" ] || die "this cluster has no part '$1', only:" $(ls "$STATE/command"); }

stop() {
  known "${1:-}"
  stopped "$1" || kill -9 "$(<"$STATE/pid/$1")"
  await "the end of $1" stopped "$1"
}

start() {
  local command
  known "${1:-}"
  mapfile -t command <"$STATE/command/$1"
  running "$1" || launch "$1" "${command[@]}"
  ready "$1"
}

network() {
  ip netns add "$NETNS"
  inside ip link set lo up
  inside ip link add node0 type veth peer name node0-end
  inside ip addr add "$NODE_IP/24" dev node0
  inside ip link set node0 up
  inside ip link set node0-end up
  inside ip route add default dev node0 # service addresses need a route; this one leads nowhere
  inside sysctl -qw net.ipv4.ip_forward=1
}

credentials() {
  local token; token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$STATE/tokens.csv"
  openssl genrsa -out "$STATE/sa.key" 2048 2>/dev/null
  openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=kubernetes \
    -addext "subjectAltName=IP:127.0.0.1,IP:$NODE_IP,IP:10.96.0.1,DNS:kubernetes.default.svc" \
    -keyout "$STATE/tls.key" -out "$STATE/tls.crt" 2>/dev/null
  {
    kubectl config set-cluster "$NAME" --server=https://127.0.0.1:6443 --certificate-authority="$STATE/tls.crt" --embed-certs
    kubectl config set-credentials admin --token="$token"
    kubectl config set-context "$NAME" --cluster="$NAME" --user=admin
    kubectl config use-context "$NAME"
  } >/dev/null
}

control_plane() {
  # Only pods sign in as service accounts here, so the audit log is a list of what the chart's operator asks for.
  cat >"$STATE/audit.yaml" <<EOF
apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: Metadata, userGroups: ["system:serviceaccounts"], omitStages: [RequestReceived]}]
EOF
  # etcd 3.4.16 cannot report progress on demand; without the interval, a watch with no version times out.
  launch etcd etcd --experimental-watch-progress-notify-interval=500ms \
    --data-dir "$STATE/etcd" --listen-client-urls http://127.0.0.1:2379 \
    --advertise-client-urls http://127.0.0.1:2379 --listen-peer-urls http://127.0.0.1:2380
  launch apiserver kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$NODE_IP" \
    --tls-cert-file="$STATE/tls.crt" --tls-private-key-file="$STATE/tls.key" \
    --token-auth-file="$STATE/tokens.csv" --authorization-mode=RBAC --allow-privileged \
    --service-cluster-ip-range=10.96.0.0/16 --service-account-issuer=https://kubernetes.default.svc \
    --service-account-key-file="$STATE/sa.key" --service-account-signing-key-file="$STATE/sa.key" \
    --audit-policy-file="$STATE/audit.yaml" --audit-log-path="$STATE/log/audit.json" \
    --kubelet-preferred-address-types=InternalIP --enable-aggregator-routing
  ready apiserver
  launch controller-manager kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false \
    --secure-port=0 --service-account-private-key-file="$STATE/sa.key" --root-ca-file="$STATE/tls.crt"
  await "the default service account" inside kubectl get serviceaccount default
}

# A kubelet kills the pods under its cgroup that it does not know, so each cluster needs a cgroup of its own.
cgroups() {
  local mount file
  for mount in $(cgroup_mounts); do
    mkdir -p "$mount/$CGROUP"
    if [ -e "$mount/cgroup.subtree_control" ]; then
      for controller in $(<"$mount/cgroup.controllers"); do echo "+$controller" >"$mount/cgroup.subtree_control"; done
    elif [ -e "$mount/cpuset.cpus" ]; then
      for file in cpuset.cpus cpuset.mems; do cat "$mount/$file" >"$mount/$CGROUP/$file"; done
    fi
  done
}

node() {
  cgroups
  mkdir -p "$STATE/cni"
  cat >"$STATE/cni/10-bridge.conflist" <<EOF
{"cniVersion": "1.0.0", "name": "$NAME", "plugins": [{"type": "bridge", "bridge": "pods0", "isGateway": true,
  "hairpinMode": true, "ipam": {"type": "host-local", "dataDir": "$STATE/ipam", "subnet": "10.78.0.0/16",
  "routes": [{"dst": "0.0.0.0/0"}]}}]}
EOF
  cat >"$STATE/containerd.toml" <<EOF
version = 2
root = "$STATE/containerd"
state = "$RUN"
[grpc]
address = "$STATE/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
netns_mounts_under_state_dir = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$TOOLS/lib/cni"
conf_dir = "$STATE/cni"
EOF
  cat >"$STATE/kubelet.yaml" <<EOF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$STATE/containerd.sock
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
cgroupRoot: /$CGROUP
failSwapOn: false
resolvConf: ""
imageGCHighThresholdPercent: 100 # a collected image could not be pulled again
evictionHard: {nodefs.available: "0%", imagefs.available: "0%"}
maxPods: 250
podLogsDir: $STATE/pod-logs
EOF
  launch containerd containerd --config "$STATE/containerd.toml"
  await containerd ctr_ version
  base_images
  launch scheduler kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0
  launch kubelet kubelet --config="$STATE/kubelet.yaml" --kubeconfig="$KUBECONFIG" --root-dir="$STATE/kubelet" \
    --cert-dir="$STATE/kubelet/pki" --hostname-override=node --node-ip="$NODE_IP"
  launch proxy kube-proxy --kubeconfig="$KUBECONFIG" --hostname-override=node --cluster-cidr=10.78.0.0/16 \
    --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0
  await "the node" inside kubectl wait --for=condition=Ready node/node --timeout=1s
  volumes | inside kubectl create --validate=false -f - >/dev/null
}

# There is no provisioner, so claims bind to a pool of host folders, each good for one claim.
volumes() {
  cat <<EOF
{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": "kubernetes.io/no-provisioner",
 "metadata": {"name": "standard", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}}
EOF
  mkdir "$STATE/volumes"
  (cd "$STATE/volumes" && mkdir -m 777 $(seq "$VOLUMES"))
  for i in $(seq "$VOLUMES"); do
    cat <<EOF
{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "pool-$i"},
 "spec": {"storageClassName": "standard", "capacity": {"storage": "100Gi"},
  "accessModes": ["ReadWriteOnce", "ReadWriteMany"], "hostPath": {"path": "$STATE/volumes/$i"}}}
EOF
  done
}

base_images() {
  local root; root=$(mktemp -d)
  chmod 755 "$root"
  mkdir -p "$root"/{bin,usr/bin,etc,root} && mkdir -m 1777 "$root/tmp"
  cp /bin/busybox "$root/bin/"
  for applet in $(/bin/busybox --list | grep -vx busybox); do ln -s busybox "$root/bin/$applet"; done
  ln -s /bin/busybox "$root/usr/bin/env"
  printf 'root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n' >"$root/etc/passwd"
  ENTRYPOINT='["/bin/sh","-c","trap exit TERM INT; sleep 2147483647 & wait"]' image "$root" localhost/pause:1
  CMD='["sh"]' image "$root" docker.io/library/busybox:1.35
  cp /bin/bash-static "$root/bin/bash"
  CMD='["bash"]' image "$root" docker.io/library/bash:5.2
  rm -r "$root"
}

up() {
  [ $# = 0 ] || [ "$*" = --no-node ] || die "'up' takes only --no-node, not '$*'"
  install
  stopped etcd || die "$NAME is running; run 'hack/cluster down' first, or set CLUSTER_NAME"
  down # whatever a crash or a reboot left
  mkdir -p "$STATE"/{log,pid,command}
  chmod 700 "$STATE" # it holds the administrator's token
  network
  credentials
  control_plane
  [ $# = 1 ] || node
}

down() {
  local mount
  [ -e "$STATE" ] || return 0
  stopped kubelet || stop kubelet
  if running containerd; then ctr_ tasks ls -q | xargs -r ctr --address "$STATE/containerd.sock" -n k8s.io tasks rm -f; fi \
    >/dev/null 2>&1 || true
  { ip netns pids "$NETNS"; for mount in $(cgroup_mounts); do find "$mount/$CGROUP" -name cgroup.procs -exec cat {} +; done; } \
    2>/dev/null | sort -u | xargs -r kill -9 2>/dev/null || true
  await "the end of its processes" empty
  ip netns del "$NETNS" 2>/dev/null || true
  awk -v a="$STATE/" -v b="$RUN/" 'index($2 "/", a) == 1 || index($2, b) == 1 {print $2}' /proc/mounts |
    sort -r | xargs -r -n1 umount -l
  for mount in $(cgroup_mounts); do find "$mount/$CGROUP" -depth -type d -delete 2>/dev/null || true; done
  rm -rf "$STATE" "$RUN"
}

empty() { [ -z "$(ip netns pids "$NETNS")" ]; }
