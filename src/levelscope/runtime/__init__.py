"""What every lens runs on: errors, compiled kernels, workers, progress and safe writes."""
