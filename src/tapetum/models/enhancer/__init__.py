"""The self-supervised Retinex enhancer (Zhang et al., 2020)."""
