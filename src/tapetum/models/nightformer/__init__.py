"""NightFormer (Pan et al., 2024): semantic segmentation at night."""
