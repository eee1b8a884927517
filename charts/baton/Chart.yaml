apiVersion: v2
name: baton
description: A Kubernetes operator that runs Tekton pipelines unchanged
type: application
version: 0.1.0
appVersion: 0.1.0
# Scheduling gates, which keep a task from starting twice, are on by default from 1.27.
kubeVersion: ">=1.27.0-0"
keywords: [pipelines, tekton, ci]
annotations:
  # The release of Tekton Pipelines whose API Baton serves. `tkn version` reports it.
  baton.dev/tekton-version: v1.15.0
