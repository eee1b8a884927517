"""What a TaskRun should do next, and the pod that does it."""
