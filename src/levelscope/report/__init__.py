"""What features' reports share: the output folder, figures, maps and pictures."""
