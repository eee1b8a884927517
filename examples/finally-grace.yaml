# `test` hangs until the run times out. Without the annotation, the machine would never be released.
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  name: hanging-test
  annotations:
    baton.dev/finally-grace: 5m
spec:
  timeouts: {pipeline: 30s}
  pipelineSpec:
    tasks:
      - name: acquire
        taskSpec:
          results:
            - name: machine
          steps:
            - name: acquire
              image: busybox:1.35
              script: printf lab-7 > "$(results.machine.path)"
      - name: test
        runAfter: [acquire]
        taskSpec:
          steps:
            - name: test
              image: busybox:1.35
              script: sleep 3600
    finally:
      - name: release
        params:
          - {name: machine, value: $(tasks.acquire.results.machine)}
        taskSpec:
          steps:
            - name: release
              image: busybox:1.35
              env:
                - {name: MACHINE, value: $(params.machine)}
              script: echo "Releasing $MACHINE"
