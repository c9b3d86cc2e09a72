# NightFormer's ablations and figures, on Swin-B. See docs/papers.md.
size: base
stops: [0]

datasets:
  nightcity: {kind: masks, public: nightcity}
  bdd100k: {kind: masks, public: bdd100k}
  bdd100k_night: {kind: masks, public: bdd100k_night}

models:
  full:
    <<: &nightcity
      kind: nightformer
      train_on: {nightcity: 1}
      score_on: [nightcity]
      network: &swin
        fit: [512, 1024]
        backbone:
          name: swin_base_patch4_window12_384.ms_in22k
          options: {drop_path_rate: 0.3, always_partition: true}  # the last stage shifts too
      augmentation: {crop: [512, 1024], zoom: [0.5, 2], zoom_levels: 16, jitter: 0.4, camera: 0}
    explain: true
  baseline: {<<: *nightcity, network: &baseline {<<: *swin, texture: none, matching: plain}}
  phase: {<<: *nightcity, network: &phase {<<: *swin, matching: plain}}
  reliable: {<<: *nightcity, network: &reliable {<<: *swin, texture: none}}
  level5: {<<: *nightcity, network: &level5 {<<: *swin, fusion_levels: [5]}}
  level4: {<<: *nightcity, network: &level4 {<<: *swin, fusion_levels: [5, 4]}}
  level3: {<<: *nightcity, network: &level3 {<<: *swin, fusion_levels: [5, 4, 3]}}
  canny: {<<: *nightcity, network: &canny {<<: *swin, texture: canny}}
  sobel: {<<: *nightcity, network: &sobel {<<: *swin, texture: sobel}}

  bdd_full: &bdd {<<: *nightcity, train_on: {bdd100k: 1}, score_on: [bdd100k_night]}
  bdd_baseline: {<<: *bdd, network: *baseline}
  bdd_phase: {<<: *bdd, network: *phase}
  bdd_reliable: {<<: *bdd, network: *reliable}
  bdd_level5: {<<: *bdd, network: *level5}
  bdd_level4: {<<: *bdd, network: *level4}
  bdd_level3: {<<: *bdd, network: *level3}
  bdd_canny: {<<: *bdd, network: *canny}
  bdd_sobel: {<<: *bdd, network: *sobel}

  n20: {<<: *nightcity, network: {<<: *swin, prototypes: 20}}
  n64: {<<: *nightcity, network: {<<: *swin, prototypes: 64}}
  n100: {<<: *nightcity, network: {<<: *swin, prototypes: 100}}
  k10: {<<: *nightcity, network: {<<: *swin, reliable_points: 10}}
  k20: {<<: *nightcity, network: {<<: *swin, reliable_points: 20}}
  k80: {<<: *nightcity, network: {<<: *swin, reliable_points: 80}}

tables:
  ablations:
    title: NightFormer's ablations, mIoU
    published: ablations
    scores: {mIoU: miou}
    results:
      - {row: "none, plain, 5 4 3 2", column: NightCity, model: baseline, dataset: nightcity}
      - {row: "fourier, plain, 5 4 3 2", column: NightCity, model: phase, dataset: nightcity}
      - {row: "none, reliable, 5 4 3 2", column: NightCity, model: reliable, dataset: nightcity}
      - {row: "fourier, reliable, 5", column: NightCity, model: level5, dataset: nightcity}
      - {row: "fourier, reliable, 5 4", column: NightCity, model: level4, dataset: nightcity}
      - {row: "fourier, reliable, 5 4 3", column: NightCity, model: level3, dataset: nightcity}
      - {row: "canny, reliable, 5 4 3 2", column: NightCity, model: canny, dataset: nightcity}
      - {row: "sobel, reliable, 5 4 3 2", column: NightCity, model: sobel, dataset: nightcity}
      - {row: "fourier, reliable, 5 4 3 2", column: NightCity, model: full, dataset: nightcity}
      - {row: "none, plain, 5 4 3 2", column: BDD100K-night, model: bdd_baseline, dataset: bdd100k_night}
      - {row: "fourier, plain, 5 4 3 2", column: BDD100K-night, model: bdd_phase, dataset: bdd100k_night}
      - {row: "none, reliable, 5 4 3 2", column: BDD100K-night, model: bdd_reliable, dataset: bdd100k_night}
      - {row: "fourier, reliable, 5", column: BDD100K-night, model: bdd_level5, dataset: bdd100k_night}
      - {row: "fourier, reliable, 5 4", column: BDD100K-night, model: bdd_level4, dataset: bdd100k_night}
      - {row: "fourier, reliable, 5 4 3", column: BDD100K-night, model: bdd_level3, dataset: bdd100k_night}
      - {row: "canny, reliable, 5 4 3 2", column: BDD100K-night, model: bdd_canny, dataset: bdd100k_night}
      - {row: "sobel, reliable, 5 4 3 2", column: BDD100K-night, model: bdd_sobel, dataset: bdd100k_night}
      - {row: "fourier, reliable, 5 4 3 2", column: BDD100K-night, model: bdd_full, dataset: bdd100k_night}

  by_class:
    title: NightCity, by class
    chart: classes
    scores: {mIoU: miou}
    results:
      - {row: baseline, model: baseline, dataset: nightcity}
      - {row: with phase, model: phase, dataset: nightcity}
      - {row: with reliable matching, model: reliable, dataset: nightcity}
      - {row: with both, model: full, dataset: nightcity}

  prototypes:
    title: NightCity, by the number of prototypes
    chart: sweep
    scores: {mIoU: miou}
    results:
      - {row: N = 20, model: n20, dataset: nightcity}
      - {row: N = 32, model: full, dataset: nightcity}
      - {row: N = 64, model: n64, dataset: nightcity}
      - {row: N = 100, model: n100, dataset: nightcity}

  points:
    title: NightCity, by the number of reliable points
    chart: sweep
    scores: {mIoU: miou}
    results:
      - {row: K = 10, model: k10, dataset: nightcity}
      - {row: K = 20, model: k20, dataset: nightcity}
      - {row: K = 40, model: full, dataset: nightcity}
      - {row: K = 80, model: k80, dataset: nightcity}
