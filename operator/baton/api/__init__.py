"""The tekton.dev kinds, and the vocabulary that plans are written in."""
