"""What every layer needs: errors, genome names, progress, memory, kernels and executors."""
