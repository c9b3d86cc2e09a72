# Every stage with real learning, in minutes on a laptop, with no download.
size: tiny
stops: [4, 0, 2, 6, 8]

datasets:
  aerial: {kind: instances, generate: {train: 300, val: 40}}
  street: {kind: masks, generate: {train: 300, val: 40}}
  night: {kind: photos, generate: {train: 60, val: 0}}
  aerial_dark: {kind: instances, darken: aerial, darkener: darkener}

models:
  darkener:
    kind: cyclegan
    train_on: {aerial: 1}
    night: night

  enhancer:
    kind: enhancer
    train_on: {night: 2, aerial_dark: 1, aerial: 1}
    score_on: [aerial]
    network: {equalisation_weight: 0.1, reflectance_weight: 0.02}
    training:
      steps: 1500

  htc:
    kind: htc
    train_on: {aerial: 5, aerial_dark: 1}
    enhancer: enhancer
    score_on: [aerial, aerial_dark]
    network:
      detections: 30
      residual_masks: true
    augmentation:
      camera: 0.8
    training:
      steps: 900
      rate: 3.0e-3

  nightformer:
    kind: nightformer
    train_on: {street: 1}
    score_on: [street]
    augmentation:
      camera: 0.8
    training:
      steps: 1000
