# The build fails, so `deploy` never starts. In `finally`, guards over the build's status run `report-failure` and
# skip `announce-release`, while `clean-up` runs whatever happened. Set `break-the-build` to "no" for the other path.
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  name: guarded-finally
spec:
  params:
    - {name: break-the-build, value: "yes"}
  pipelineSpec:
    params:
      - {name: break-the-build, type: string}
    tasks:
      - name: checkout
        taskSpec:
          results:
            - name: commit
          steps:
            - name: checkout
              image: busybox:1.35
              script: |
                echo "Checked out 4f2a9c1"
                printf 4f2a9c1 > "$(results.commit.path)"
      - name: build
        params:
          - {name: commit, value: $(tasks.checkout.results.commit)}
          - {name: break, value: $(params.break-the-build)}
        taskSpec:
          params:
            - name: commit
            - name: break
          steps:
            - name: compile
              image: busybox:1.35
              env:
                - {name: COMMIT, value: $(params.commit)}
                - {name: BREAK, value: $(params.break)}
              script: |
                echo "Building $COMMIT"
                if [ "$BREAK" = yes ]; then
                  echo "main.c:12: error: expected ';'"
                  exit 1
                fi
      - name: deploy
        runAfter: [build]
        taskSpec:
          steps:
            - name: deploy
              image: busybox:1.35
              script: echo "Deployed"
    finally:
      - name: report-failure
        when:
          - {input: $(tasks.build.status), operator: in, values: [Failed]}
        params:
          - {name: commit, value: $(tasks.checkout.results.commit)}
        taskSpec:
          params:
            - name: commit
          steps:
            - name: report
              image: busybox:1.35
              env:
                - {name: COMMIT, value: $(params.commit)}
              script: echo "Telling the team that $COMMIT broke the build"
      - name: announce-release
        when:
          - {input: $(tasks.build.status), operator: in, values: [Succeeded]}
        taskSpec:
          steps:
            - name: announce
              image: busybox:1.35
              script: echo "Announcing the release"
      - name: clean-up
        taskSpec:
          steps:
            - name: clean-up
              image: busybox:1.35
              script: echo "Cleaning up"
