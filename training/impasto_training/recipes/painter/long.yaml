# For runs of several hours. CLIP judges stage 2 as well, which doubles the cost of a step.
base: default

schedule:
  minutes: 600

stage_3_every: 3
clip_weight: 1
