# Generators anchored to each painting's code, judged on frozen features, under a learned prior.
method: anchored

schedule:
  minutes: 60
  batch: 8
  held_out: 256
  reviews: [0.85, 0.93]

networks:
  code: 256
  theme: 0 # how many of the code's numbers come from CLIP's embedding of the painting
  style: 128 # the width of what steers every block of a generator
  prior_width: 512
  prior_depth: 4
  prior_steps: 8
  guidance: 2 # above 1, paintings follow their keywords more and vary less
  draft_widths: [192, 128, 64, 32] # at 8, 16, 32 and 64 px
  draft_depths: [2, 2, 2, 1]
  refiner_widths: [[64, 32, 16], [48, 32, 16]] # stages 2 and 3, at 1/4, 1/2 and all of their size

kernel_rate: 1.0e-3 # Muon, for the generators' hidden convolutions
generator_rate: 3.0e-4 # Adam, for the rest of them
critic_rate: 6.0e-4
prior_rate: 1.0e-3
prior_batch: 128
prior_updates: 4 # for each step of the generators, which costs thirty times as much
stage_3_from: 0.55 # the share of the budget that goes to stages 1 and 2 alone
stage_3_window: 112 # how much of its picture stage 3 learns from at a time: 112 or 224 px
unanchored: 0 # the share of each batch whose codes come from the prior, and which resembles no painting
critic_breadth: 1 # multiplies the critics' widths
compiled: false # torch.compile takes minutes, and pays only on a GPU
layout_weight: 12 # on resembling the painting as a thumbnail,
subject_weight: 24 # in deep features,
texture_weight: 10 # and in the statistics of shallow ones
transformers: false # whether CLIP and DINO judge the finished picture too. If so, the weights
likeness_weight: 12 # on resembling the painting in their cells,
theme_weight: 8 # and in their embeddings,
words_weight: 2 # and on showing CLIP the keywords. Much more spoils the pictures
