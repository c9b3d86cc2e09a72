"""CycleGAN (Zhu et al., 2017), which learns to darken from unpaired photos."""
