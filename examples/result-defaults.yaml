# `build` is skipped, so `deploy` gets the default image. Without the default, it would be skipped too.
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  name: deploy-stable
spec:
  pipelineSpec:
    params:
      - {name: rebuild, default: "no"}
    results:
      - {name: image, value: $(tasks.build.results.image)}
    tasks:
      - name: build
        when:
          - {input: $(params.rebuild), operator: in, values: ["yes"]}
        taskSpec:
          results:
            - {name: image, default: "shop:stable"}
          steps:
            - name: build
              image: busybox:1.35
              script: printf shop:4f2a9c1 > "$(results.image.path)"
      - name: deploy
        params:
          - {name: image, value: $(tasks.build.results.image)}
        taskSpec:
          steps:
            - name: deploy
              image: busybox:1.35
              env:
                - {name: IMAGE, value: $(params.image)}
              script: echo "Deploying $IMAGE"
