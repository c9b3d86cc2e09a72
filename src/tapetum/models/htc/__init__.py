"""Hybrid Task Cascade (Chen et al., 2019), with the additions of Garg et al. (2021)."""
