"""What a PipelineRun should do next."""
