"""The four models, their backbones, and the file that stores any of them."""
