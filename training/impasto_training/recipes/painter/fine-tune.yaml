# What `--from` uses. The networks are the parent's.
base: default

schedule:
  minutes: 15
  reviews: [0.6, 0.8]

stage_3_from: 0
