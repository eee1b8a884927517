"""Baton runs Tekton pipelines as pods."""
