"""The Understand step: what each thing in a tree of nodes is, by one order of trust and one vocabulary."""
