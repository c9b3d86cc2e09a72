"""The public datasets: where they come from, and how their official layouts are read."""
