# What Slurm jobs ask for. conf/<profile>/cluster.yml and conf/local/cluster.yml change it.
stages:
  prepare_isaid: {cpus: 8, memory_gb: 32}
  train_r101_*: {gpus: 4}
  train_swin_*: {gpus: 4}
