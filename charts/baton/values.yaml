# docs/install.md explains each value.

image:
  repository: localhost/baton
  tag: dev
  digest: "" # wins over the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicaCount: 2
nameOverride: ""
fullnameOverride: ""

crds:
  # Turn off beside Tekton, or when you may not read or write CRDs.
  install: true

# Serve only these namespaces, with Roles only. Empty means all.
namespaces: []
# Take only runs whose spec.managedBy is baton.dev/operator.
managedOnly: false
# Other namespaces that the cluster resolver may read.
resolverNamespaces: []
insecureRegistries: []

# How the step runner reaches pods: auto, amd64, arm64 or image.
runner: auto
runnerImage: "" # the operator's image

defaults:
  timeout: 1h
  serviceAccount: default
  podTemplate: {}

# Both off by default. `after` is a duration, `keep` a count.
prune:
  after: ""
  keep: null

lease:
  duration: 6s
  renewDeadline: 4s
  retryPeriod: 1s
recoveryTimeout: 60s
stuckWait: 30s
nodeLostWait: 60s
workers: 16

log:
  format: json
  level: info

httpPort: 8080
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

serviceAccount:
  create: true
  name: ""
  annotations: {}

rbac:
  create: true
  # Let the built-in view, edit and admin roles use the kinds. Ignored when `namespaces` is set.
  aggregate: true

# The ConfigMap that `tkn version` reads. Left out when `managedOnly` is set, since Tekton has its own.
pipelinesInfo:
  enabled: true
  namespace: "" # the release's

metrics:
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  rules:
    enabled: false
    labels: {}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Memory grows with the number of stored runs, so no one limit suits every cluster.
resources:
  requests:
    cpu: 100m
    memory: 256Mi

podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# Empty spreads the replicas over nodes where there are several.
topologySpreadConstraints: []
