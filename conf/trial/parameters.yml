# A first try on real pictures: two small public datasets that need no login, and small models.
datasets:
  vhr10: {kind: instances, public: vhr10}
  camvid: {kind: masks, public: camvid}

models:
  htc:
    kind: htc
    train_on: {vhr10: 1}
    score_on: [vhr10]
    network: {scale: 0.7}

  nightformer:
    kind: nightformer
    train_on: {camvid: 1}
    score_on: [camvid]
    explain: true
