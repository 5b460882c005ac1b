"""See: 3D isovists, after Hervé and Salge."""
