# The papers' figures, in per cent as printed. Neither paper gives repeated runs or error bars.

aerial:
  citation: >-
    Garg, Mandal and Narang, "Improving Aerial Instance Segmentation in the Dark with
    Self-Supervised Low Light Enhancement", AAAI 2021
  caveat: >-
    The paper's dark set comes from its own CycleGAN, and ours from ours, so compare the order and
    the gaps first. It names no scoring protocol. We compare under COCO's.
  rows:
    - row: "A1: HTC, trained on clear, tested on dark"
      table: "2"
      figures: {box AP: 17.5, box AP50: 25.5, box AP75: 19.8, box APs: 8.7, box APm: 22.8}
    - row: "A1: HTC, trained on clear, tested on dark"
      table: "2"
      figures: {mask AP: 15.2, mask AP50: 24.7, mask AP75: 15.9, mask APs: 6.9, mask APm: 19.9}
    - row: "A2: HTC, trained and tested on dark"
      table: "1, 2"
      figures: {box AP: 38.0, box AP50: 55.9, box AP75: 42.1, box APs: 21.1, box APm: 45.9}
    - row: "A2: HTC, trained and tested on dark"
      table: "1, 2"
      figures: {mask AP: 31.3, mask AP50: 51.9, mask AP75: 32.7, mask APs: 16.1, mask APm: 37.8}
    - row: "A3: enhancer and residual flow, on dark"
      table: "1"
      figures: {box AP: 38.9, box AP50: 57.5, box AP75: 43.1, box APs: 21.7, box APm: 47.2}
    - row: "A3: enhancer and residual flow, on dark"
      table: "1"
      figures: {mask AP: 32.2, mask AP50: 53.8, mask AP75: 33.9, mask APs: 17.0, mask APm: 39.2}
    - row: "A4: HTC, trained on dark, tested on clear"
      table: "3"
      figures: {box AP: 41.7, box AP50: 61.8, box AP75: 46.0, box APs: 25.2, box APm: 49.3}
    - row: "A4: HTC, trained on dark, tested on clear"
      table: "3"
      figures: {mask AP: 34.3, mask AP50: 57.6, mask AP75: 35.8, mask APs: 19.4, mask APm: 41.1}

night:
  citation: &nightformer >-
    Pan, Sun, Luo, Zhang and Zhang, "Exploring Reliable Matching with Phase Enhancement for
    Night-time Semantic Segmentation", ECCV 2024
  caveat: >-
    Trained on, and tested on: N1, NightCity. N2, NightCity-fine. N3 and N4, NightCity with
    Cityscapes, tested on each. N5, BDD100K-night. N6, all of BDD100K, tested on BDD100K-night.
  rows:
    - row: NightCity (Tan et al.), ResNet-101
      table: "1, 2, 3"
      parameters: 84.6
      figures: {N1: 51.8, N2: 55.9, N3: 53.9, N4: 76.9, N5: 28.4, N6: 39.7}
    - row: PSPNet, ResNet-101
      table: "1"
      parameters: 88.3
      figures: {N1: 46.3, N2: 49.5}
    - row: DeepLabV3+, ResNet-101
      table: "1, 2, 3"
      parameters: 60.1
      figures: {N1: 54.7, N2: 58.8, N3: 59.0, N4: 73.6, N5: 30.1, N6: 43.4}
    - row: DANet, ResNet-101
      table: "1"
      parameters: 76.3
      figures: {N1: 56.0, N2: 59.3}
    - row: NightLab, ResNet-101
      table: "1, 3"
      parameters: 98.5
      figures: {N1: 55.9, N2: 62.3, N5: 31.3, N6: 45.1}
    - row: DTP, ResNet-101
      table: "1, 2"
      parameters: 63.9
      figures: {N1: 57.6, N2: 60.4, N3: 59.9, N4: 75.2}
    - row: NightFormer, ResNet-101
      table: "1, 2, 3"
      parameters: 58.4
      figures: {N1: 59.8, N2: 62.8, N3: 62.2, N4: 80.3, N5: 32.8, N6: 47.5}
    - row: UPerNet, Swin-B
      table: "1"
      parameters: 102.5
      figures: {N1: 57.7, N2: 60.5}
    - row: UPer-Swin, Swin-B
      table: "1, 2, 3"
      parameters: 119.9
      figures: {N1: 58.4, N2: 61.1, N3: 59.7, N4: 76.0, N5: 31.7, N6: 48.0}
    - row: NightLab, Swin-B
      table: "1, 2, 3"
      parameters: 242.4
      figures: {N1: 59.8, N2: 62.3, N3: 60.2, N4: 77.1, N5: 35.4, N6: 50.4}
    - row: DTP, Swin-B
      table: "1, 2, 3"
      parameters: 122.5
      figures: {N1: 61.2, N2: 64.2, N3: 63.3, N4: 78.3, N5: 36.9, N6: 53.1}
    - row: NightFormer, Swin-B
      table: "1, 2, 3"
      parameters: 111.9
      figures: {N1: 63.5, N2: 65.9, N3: 65.4, N4: 82.1, N5: 38.2, N6: 55.4}

ablations:
  citation: *nightformer
  caveat: >-
    Rows name the texture, the matching and the fused levels. The paper does not give the setting.
    Its full model equals Swin-B's N1 and N6, so that is how we run them.
  rows:
    - row: none, plain, 5 4 3 2
      table: "4"
      figures: {NightCity: 57.8, BDD100K-night: 49.6}
    - row: fourier, plain, 5 4 3 2
      table: "4"
      figures: {NightCity: 60.4, BDD100K-night: 52.1}
    - row: none, reliable, 5 4 3 2
      table: "4, 6"
      figures: {NightCity: 61.1, BDD100K-night: 53.4}
    - row: fourier, reliable, 5
      table: "5"
      figures: {NightCity: 61.5, BDD100K-night: 53.7}
    - row: fourier, reliable, 5 4
      table: "5"
      figures: {NightCity: 61.8, BDD100K-night: 53.8}
    - row: fourier, reliable, 5 4 3
      table: "5"
      figures: {NightCity: 62.9, BDD100K-night: 54.6}
    - row: canny, reliable, 5 4 3 2
      table: "6"
      figures: {NightCity: 61.9, BDD100K-night: 54.3}
    - row: sobel, reliable, 5 4 3 2
      table: "6"
      figures: {NightCity: 62.1, BDD100K-night: 54.4}
    - row: fourier, reliable, 5 4 3 2
      table: "4, 5, 6"
      figures: {NightCity: 63.5, BDD100K-night: 55.4}
