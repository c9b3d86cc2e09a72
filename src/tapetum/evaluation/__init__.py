"""Scores: AP, mIoU, PSNR and SSIM, by class and by darkness."""
