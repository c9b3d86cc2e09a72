# What each size changes in the settings' defaults, which are the papers' networks.
#   tiny   narrow, and trained from scratch: no download
#   small  an ImageNet ConvNeXt-Atto with narrow heads, for minutes to hours on a CPU
#   base   the papers' networks and optimisers, for days on GPUs

cyclegan:
  tiny: &darkener
    network:
      generator_width: 8
      blocks: 2
      discriminator_width: 16
      discriminator_norm: false
      max_correction: 1.25
      identity_weight: 0
    augmentation: {crop: [48, 48], symmetry: square}
    training: &darkener_training
      {steps: 400, batch: 4, rate: 5.0e-4, betas: [0.5, 0.999], decay: linear, decay_from: 0.5}
  small:
    <<: *darkener
    training: {<<: *darkener_training, steps: 2000}
  base:
    augmentation: {crop: [256, 256]}
    training: {steps: 48500, batch: 1, rate: 1.0e-4, betas: [0.5, 0.999], decay: linear, decay_from: 0.5}

enhancer:
  tiny: &enhancer
    network: {width: 8, equalisation_weight: 0.05, reflectance_weight: 0.1}
    augmentation: {crop: [32, 32], symmetry: square}
    training: &enhancer_training
      {steps: 800, batch: 16, rate: 3.0e-3, betas: [0.9, 0.99], warmup: 0.05, clip: 0.5}
  small:
    <<: *enhancer
    network: {width: 8, exposure: 0.56, reflectance_weight: 0.15}
    training: {<<: *enhancer_training, steps: 1000}
  base:
    augmentation: {crop: [48, 48], symmetry: square}
    training: {steps: 6000, batch: 16, rate: 1.0e-3, decay: none, tenths: [0.2]}

htc:
  tiny:
    network:
      <<: &slim_htc
        mask_depth: 2
        semantic_depth: 1
        anchor_sides: [3, 6]
        anchors_cross_edges: true
        min_score: 0.01
      backbone: &narrow_resnet
        name: resnet10t
        pretrained: false
        options: {channels: [16, 32, 64, 128], stem_width: 16}
        frozen_stages: 0
        frozen_norm: false
      width: 32
      box_width: 128
      proposals: 100
      samples: 24
      positives: 12
      mask_positives: 4
      test_proposals: 100
    augmentation:
      <<: &overhead {zoom: [0.8, 1.25], focus: 0.9, symmetry: square, jitter: 0.2, camera: 0.65, stops: 6}
      crop: [96, 96]
    training: {steps: 1200, batch: 6, rate: 3.0e-3, warmup: 0.05, weight_decay: 0.05, clip: 10}
  small:
    network:
      <<: *slim_htc
      backbone: {name: convnext_atto.d2_in1k, frozen_stages: 0, frozen_norm: false, standardise: true}
      metering: true
      normalised: true
      anchor_sides: [2, 4, 7]
      semantic_loss: 1
      width: 64
      box_width: 256
      proposals: 200
      samples: 48
      positives: 16
      mask_positives: 6
      test_proposals: 300
    augmentation: {<<: *overhead, crop: [224, 224], focus: 0.8, camera: 0.35}
    training:
      optimizer: muon
      steps: 6000
      batch: 4
      rate: 1.0e-3
      backbone_rate: 0.125
      betas: [0.9, 0.98]
      warmup: 0.05
      weight_decay: 0.05
      clip: 10
  base:
    network:
      backbone: {name: resnet50.tv_in1k}  # whose features keep their scale under frozen norms
    augmentation: {crop: [800, 800], zoom: [0.5, 1.5], camera: 0.5}
    training:
      optimizer: sgd
      steps: 203808
      batch: 1
      rate: 0.0031
      weight_decay: 1.0e-4
      clip: 35
      warmup: 0.00245
      decay: none
      tenths: [0.3636, 0.7273, 0.9091]

nightformer:
  tiny:
    network:
      <<: &slim_nightformer
        heads: 2
        prototypes: 16
        reliable_points: 16
        layers: 1
        fusion_levels: [5, 4]
        loss_points: 0
        pixel_loss: 30
      backbone: *narrow_resnet
      texture_encoder: {<<: *narrow_resnet, options: {channels: [8, 16, 32, 64], stem_width: 8}}
      width: 32
      tile: 384
      feedforward_width: 64
    augmentation:
      <<: &street {zoom: [0.7, 1.4], jitter: 0.2, seams: 0.25, camera: 0.5, stops: 6}
      crop: [128, 128]
    training: {steps: 1200, batch: 4, rate: 3.0e-3, warmup: 0.08, weight_decay: 0.05, clip: 1}
  small:
    network:
      <<: *slim_nightformer
      backbone: {name: convnext_atto.d2_in1k}
      metering: true
      tile: 512
      texture_encoder: *narrow_resnet
      width: 64
      feedforward_width: 128
    augmentation: {<<: *street, crop: [224, 224], focus: 0.6}
    training: {steps: 6000, batch: 4, rate: 2.0e-3, backbone_rate: 0.15, warmup: 0.08, weight_decay: 0.05, clip: 1}
  base:
    augmentation: {crop: [512, 1024], zoom: [0.5, 2], jitter: 0.4, camera: 0.5}
    training:
      steps: 80000
      batch: 16
      rate: 1.0e-4
      backbone_rate: 0.1
      weight_decay: 0.05
      clip: 0.01
      decay: none
      tenths: [0.75]
