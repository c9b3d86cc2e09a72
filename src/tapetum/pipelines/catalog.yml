# Where every result lies. `metadata` says what it is to DVC:
#   git: true      small text that git tracks, in place of DVC's cache
#   persist: true  not deleted before its stage runs
#   metrics, plot  shown by `dvc metrics` and `dvc plots`

"{profile}.resolved":
  type: tapetum.pipelines.datasets.files.JSONFile
  filepath: reports/{profile}/resolved-params.json  # with a second dot, DVC would parse it as YAML
  metadata: {git: true, persist: true}

"{profile}.{dataset}.manifest":
  type: tapetum.pipelines.datasets.files.JSONFile
  filepath: data/{profile}/manifests/{dataset}.json
  metadata: {persist: true}

"{profile}.{dataset}.generated":
  type: tapetum.pipelines.datasets.folder.DatasetFolder
  filepath: data/{profile}/generated/{dataset}

"{profile}.{dataset}.pack":
  type: tapetum.pipelines.datasets.pack.Pack
  filepath: data/{profile}/datasets/{dataset}

"{profile}.{dataset}.split":
  type: tapetum.pipelines.datasets.files.JSONFile
  filepath: reports/{profile}/splits/{dataset}.json
  metadata: {git: true, persist: true}

"{profile}.{dataset}.thumbnails":
  type: tapetum.pipelines.datasets.thumbnails.ThumbnailFile
  filepath: data/{profile}/thumbnails/{dataset}.npz

"{profile}.{dataset}.audit":
  type: tapetum.pipelines.datasets.files.JSONFile
  filepath: reports/{profile}/audits/{dataset}.json
  metadata: {git: true}

"{profile}.{dataset}.audit_sheet":
  type: tapetum.pipelines.datasets.files.PictureFile
  filepath: reports/{profile}/audits/{dataset}.jpg
  metadata: {plot: {}}

"{profile}.{model}.model":
  type: tapetum.pipelines.datasets.model.ModelFile
  filepath: data/{profile}/models/{model}.safetensors

"{profile}.{model}.start":
  type: tapetum.pipelines.datasets.start.CopiedModel
  filepath: data/{profile}/starts/{model}.safetensors
  metadata: {persist: true}

"{profile}.{model}.record":
  type: tapetum.pipelines.datasets.files.JSONFile
  filepath: data/{profile}/records/{model}.json

"{profile}.{model}.curve":
  type: tapetum.pipelines.datasets.files.TableFile
  filepath: reports/{profile}/curves/{model}.csv
  metadata: {git: true, plot: {x: step, y: loss, title: "{model}: training loss"}}

"{profile}.{model}.scores":
  type: tapetum.pipelines.datasets.files.JSONFile
  filepath: reports/{profile}/{model}.json
  metadata: {git: true, metrics: true}

"{profile}.{model}.darkness":
  type: tapetum.pipelines.datasets.files.TableFile
  filepath: reports/{profile}/darkness/{model}.csv
  metadata: {git: true, plot: {x: stops, y: score, title: "{model}: score by darkness"}}

"{profile}.{model}.sheet":
  type: tapetum.pipelines.datasets.files.PictureFile
  filepath: reports/{profile}/samples/{model}.jpg
  metadata: {plot: {}}

"{profile}.{model}.failures":
  type: tapetum.pipelines.datasets.files.PictureFile
  filepath: reports/{profile}/samples/{model}_failures.jpg
  metadata: {plot: {}}

"{profile}.{model}.textures":
  type: tapetum.pipelines.datasets.files.PictureFile
  filepath: reports/{profile}/figures/{model}_phase.jpg
  metadata: {plot: {}}

"{profile}.{model}.prototypes":
  type: tapetum.pipelines.datasets.files.PictureFile
  filepath: reports/{profile}/figures/{model}_prototypes.jpg
  metadata: {plot: {}}

"{profile}.{table}.markdown":
  type: tapetum.pipelines.datasets.files.TextFile
  filepath: reports/{profile}/tables/{table}.md
  metadata: {git: true}

"{profile}.{table}.csv":
  type: tapetum.pipelines.datasets.files.TextFile
  filepath: reports/{profile}/tables/{table}.csv
  metadata: {git: true}

"{profile}.{table}.chart":
  type: tapetum.pipelines.datasets.files.PictureFile
  filepath: reports/{profile}/figures/{table}.png
  metadata: {plot: {}}

"{profile}.summary":
  type: tapetum.pipelines.datasets.files.TextFile
  filepath: reports/{profile}/summary.md
  metadata: {git: true}

"{profile}.page":
  type: tapetum.pipelines.datasets.files.TextFile
  filepath: reports/{profile}/index.html
