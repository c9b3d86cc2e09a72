stages:
  train_*: {gpus: 4}
