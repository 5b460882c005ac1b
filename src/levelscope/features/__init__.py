"""A module for each feature, with its settings, its call, its measures, its text and its report."""
