# Shared by every profile. A profile's own parameters.yml is merged over this.
workspace: tapetum  # starts the name of each model in MLflow's registry
seed: 0
stops: [0, 2, 4, 6, 8]  # the darkness levels to score at; the first gives the headline scores
