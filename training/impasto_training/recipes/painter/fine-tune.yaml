# What `--from` uses. The networks are the parent's.
base: default

schedule:
  minutes: 15
  reviews: [0.6, 0.8]

stage_3_from: 0
kernel_rate: 2.5e-4 # at the default rates, a trained painter first forgets its subjects
generator_rate: 1.5e-4
