"""The paper's uncertain graph, its possible worlds and its reliability."""
