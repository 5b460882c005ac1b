"""Files. A level goes from one of the `readers`, as a tree of nodes, through `understand` to `building`."""
