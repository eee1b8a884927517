# Deployments to one environment take turns: `staging-2` waits for `staging-1`, while `production-1` starts at once.
apiVersion: tekton.dev/v1
kind: Pipeline
metadata:
  name: deploy
  annotations:
    baton.dev/concurrency-group: deploy-$(params.environment)
spec:
  params:
    - name: environment
  tasks:
    - name: deploy
      taskSpec:
        steps:
          - name: deploy
            image: busybox:1.35
            env:
              - {name: ENVIRONMENT, value: $(params.environment)}
            script: |
              echo "Deploying to $ENVIRONMENT"
              sleep 3
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  name: staging-1
spec:
  pipelineRef: {name: deploy}
  params: [{name: environment, value: staging}]
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  name: staging-2
spec:
  pipelineRef: {name: deploy}
  params: [{name: environment, value: staging}]
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  name: production-1
spec:
  pipelineRef: {name: deploy}
  params: [{name: environment, value: production}]
