# Our own recipe, at the papers' size and on their data. It has not been tuned at this size.
size: base

datasets:
  isaid: {kind: instances, public: isaid}
  isaid_dark: {kind: instances, darken: isaid, darkener: darkener}
  lol: {kind: photos, public: lol}
  nightcity: {kind: masks, public: nightcity}
  nightcity_fine: {kind: masks, public: nightcity_fine}
  cityscapes: {kind: masks, public: cityscapes}
  bdd100k: {kind: masks, public: bdd100k}
  bdd100k_night: {kind: masks, public: bdd100k_night}
  dark_zurich: {kind: masks, public: dark_zurich}

models:
  darkener:  # the paper's, so that the dark tiles are made in the same way
    kind: cyclegan
    train_on: {isaid: 1}
    night: lol
    augmentation: {crop: [600, 600]}

  htc:
    kind: htc
    train_on: {isaid: 1, isaid_dark: 1}
    score_on: [isaid, isaid_dark]
    protocols: [coco, isaid]
    network:
      anchor_sides: [2, 4, 8]
      anchors_cross_edges: true
      positives: 256
      detections: 1000
    augmentation: {zoom: [0.5, 2], focus: 0.3, symmetry: square, jitter: 0.2, camera: 0.5, stops: 6}
    training:
      optimizer: adamw
      steps: 100000
      batch: 4
      rate: 1.0e-4
      weight_decay: 0.05
      warmup: 0.01
      decay: cosine
      tenths: []

  swin_nightcity: &swin
    kind: nightformer
    train_on: {nightcity: 1}
    score_on: [nightcity, dark_zurich]
    network:
      fit: [512, 1024]
      backbone:
        name: swin_base_patch4_window12_384.ms_in22k
        options: {drop_path_rate: 0.3, always_partition: true}  # the last stage shifts too
      pixel_loss: 5
    augmentation: {camera: 0}  # these pictures are dark already
    training: {warmup: 0.02, decay: cosine, tenths: []}
  swin_fine: {<<: *swin, train_on: {nightcity_fine: 1}, score_on: [nightcity_fine, dark_zurich]}
  swin_bdd_night: {<<: *swin, train_on: {bdd100k_night: 1}, score_on: [bdd100k_night, dark_zurich]}
  swin_both:
    <<: *swin
    train_on: {nightcity: 1, cityscapes: 1}
    score_on: [cityscapes, nightcity, dark_zurich]
    augmentation: &dimmed {camera: 0.25, stops: 4}
  swin_bdd:
    <<: *swin
    train_on: {bdd100k: 3, bdd100k_night: 1}
    score_on: [bdd100k_night, dark_zurich]
    augmentation: *dimmed

tables:
  aerial:
    title: iSAID, under COCO's protocol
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
    results:
      - {row: "our recipe, tested on dark", model: htc, dataset: isaid_dark}
      - {row: "our recipe, tested on clear", model: htc, dataset: isaid}

  night:
    title: Night-time semantic segmentation, mIoU
    published: night
    scores: {mIoU: miou}
    results:
      - {row: "our recipe, Swin-B", column: N1, model: swin_nightcity, dataset: nightcity}
      - {row: "our recipe, Swin-B", column: N2, model: swin_fine, dataset: nightcity_fine}
      - {row: "our recipe, Swin-B", column: N3, model: swin_both, dataset: nightcity}
      - {row: "our recipe, Swin-B", column: N4, model: swin_both, dataset: cityscapes}
      - {row: "our recipe, Swin-B", column: N5, model: swin_bdd_night, dataset: bdd100k_night}
      - {row: "our recipe, Swin-B", column: N6, model: swin_bdd, dataset: bdd100k_night}
      - {row: "our recipe, Swin-B", column: Dark Zurich, model: swin_both, dataset: dark_zurich}
