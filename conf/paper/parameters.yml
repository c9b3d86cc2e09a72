# The main tables of both papers, with their settings. See docs/papers.md.
size: base
stops: [0]

datasets:
  isaid: {kind: instances, public: isaid}
  isaid_dark: {kind: instances, darken: isaid, darkener: darkener}
  lol: {kind: photos, public: lol}
  lol_eval15: {kind: pairs, public: lol_eval15}
  nightcity: {kind: masks, public: nightcity}
  nightcity_fine: {kind: masks, public: nightcity_fine}
  cityscapes: {kind: masks, public: cityscapes}
  bdd100k: {kind: masks, public: bdd100k}
  bdd100k_night: {kind: masks, public: bdd100k_night}

models:
  darkener:
    kind: cyclegan
    train_on: {isaid: 1}
    night: lol
    augmentation: {crop: [600, 600]}

  enhancer:
    kind: enhancer
    train_on: {isaid_dark: 1}
    score_on: [lol_eval15]
    training: {steps: 98430, rate: 1.0e-4, tenths: []}  # 85 epochs of 18,528 tiles

  htc_clear: &htc
    kind: htc
    train_on: {isaid: 1}
    score_on: [isaid_dark]
    protocols: [coco, isaid]
    network: {fit: [800, 1333], residual_masks: false}
    augmentation: {crop: null, zoom: [0.5, 1.5], zoom_levels: 5, camera: 0}
  htc_dark:
    <<: *htc
    train_on: {isaid_dark: 1}
    score_on: [isaid_dark, isaid]
  htc_enhancer:
    <<: *htc
    train_on: {isaid_dark: 1}
    enhancer: enhancer
  htc_residual:
    <<: *htc
    train_on: {isaid_dark: 1}
    network: &residual {fit: [800, 1333], residual_masks: true}
  htc_proposed:
    <<: *htc
    train_on: {isaid_dark: 1}
    enhancer: enhancer
    network: *residual

  r101_nightcity: &r101
    kind: nightformer
    train_on: {nightcity: 1}
    score_on: [nightcity]
    network:
      fit: [512, 1024]
      backbone: {name: resnet101.tv_in1k}
    augmentation: {crop: [512, 1024], zoom: [0.5, 2], zoom_levels: 16, jitter: 0.4, camera: 0}
  r101_fine: {<<: *r101, train_on: {nightcity_fine: 1}, score_on: [nightcity_fine]}
  r101_both: {<<: *r101, train_on: {nightcity: 1, cityscapes: 1}, score_on: [nightcity, cityscapes]}
  r101_bdd_night: {<<: *r101, train_on: {bdd100k_night: 1}, score_on: [bdd100k_night]}
  r101_bdd: {<<: *r101, train_on: {bdd100k: 1}, score_on: [bdd100k_night]}

  swin_nightcity: &swin
    <<: *r101
    network:
      fit: [512, 1024]
      backbone:
        name: swin_base_patch4_window12_384.ms_in22k
        options: {drop_path_rate: 0.3, always_partition: true}  # the last stage shifts too
  swin_fine: {<<: *swin, train_on: {nightcity_fine: 1}, score_on: [nightcity_fine]}
  swin_both: {<<: *swin, train_on: {nightcity: 1, cityscapes: 1}, score_on: [nightcity, cityscapes]}
  swin_bdd_night: {<<: *swin, train_on: {bdd100k_night: 1}, score_on: [bdd100k_night]}
  swin_bdd: {<<: *swin, train_on: {bdd100k: 1}, score_on: [bdd100k_night]}

tables:
  aerial:
    title: iSAID in the dark, under COCO's protocol
    published: aerial
    scores:
      box AP: box_ap
      box AP50: box_ap50
      box AP75: box_ap75
      box APs: box_ap_small
      box APm: box_ap_medium
      mask AP: mask_ap
      mask AP50: mask_ap50
      mask AP75: mask_ap75
      mask APs: mask_ap_small
      mask APm: mask_ap_medium
    results: &aerial
      - {row: "A1: HTC, trained on clear, tested on dark", model: htc_clear, dataset: isaid_dark}
      - {row: "A2: HTC, trained and tested on dark", model: htc_dark, dataset: isaid_dark}
      - {row: "A3: enhancer and residual flow, on dark", model: htc_proposed, dataset: isaid_dark}
      - {row: "A4: HTC, trained on dark, tested on clear", model: htc_dark, dataset: isaid}
      - {row: "enhancer alone, on dark", model: htc_enhancer, dataset: isaid_dark}
      - {row: "residual flow alone, on dark", model: htc_residual, dataset: isaid_dark}

  aerial_devkit:
    title: iSAID in the dark, under its devkit's protocol
    scores:
      box AP: by_protocol.isaid.box_ap
      box AP50: by_protocol.isaid.box_ap50
      box APs: by_protocol.isaid.box_ap_small
      box APm: by_protocol.isaid.box_ap_medium
      box APl: by_protocol.isaid.box_ap_large
      mask AP: by_protocol.isaid.mask_ap
      mask AP50: by_protocol.isaid.mask_ap50
      mask APs: by_protocol.isaid.mask_ap_small
      mask APm: by_protocol.isaid.mask_ap_medium
      mask APl: by_protocol.isaid.mask_ap_large
    results: *aerial

  night:
    title: Night-time semantic segmentation, mIoU
    published: night
    scores: {mIoU: miou}
    results:
      - {row: "NightFormer, ResNet-101", column: N1, model: r101_nightcity, dataset: nightcity}
      - {row: "NightFormer, ResNet-101", column: N2, model: r101_fine, dataset: nightcity_fine}
      - {row: "NightFormer, ResNet-101", column: N3, model: r101_both, dataset: nightcity}
      - {row: "NightFormer, ResNet-101", column: N4, model: r101_both, dataset: cityscapes}
      - {row: "NightFormer, ResNet-101", column: N5, model: r101_bdd_night, dataset: bdd100k_night}
      - {row: "NightFormer, ResNet-101", column: N6, model: r101_bdd, dataset: bdd100k_night}
      - {row: "NightFormer, Swin-B", column: N1, model: swin_nightcity, dataset: nightcity}
      - {row: "NightFormer, Swin-B", column: N2, model: swin_fine, dataset: nightcity_fine}
      - {row: "NightFormer, Swin-B", column: N3, model: swin_both, dataset: nightcity}
      - {row: "NightFormer, Swin-B", column: N4, model: swin_both, dataset: cityscapes}
      - {row: "NightFormer, Swin-B", column: N5, model: swin_bdd_night, dataset: bdd100k_night}
      - {row: "NightFormer, Swin-B", column: N6, model: swin_bdd, dataset: bdd100k_night}
