# "Words as Art Materials: Generating Paintings with Sequential GANs", as published.
method: paper

schedule:
  minutes: 60
  batch: 16
  held_out: 256
  reviews: [0.5, 0.75]
  checkpoint_seconds: 300

networks:
  words: 6
  generator_width: 128 # the narrowest level; the others are multiples of it
  residual_blocks: 9
  critic_widths: [64, 48, 48] # the same, for each stage's critic
  generator_dropout: 0.2
  critic_dropout: 0.65

generator_rate: 1.0e-4
critic_rate: 2.0e-4
least_rate: 1.0e-5
halving_epochs: 300
beta: 0.5
penalty_weight: 10
l1_weight: 0 # the paper has no such term; its authors' settings give it 100
label_flips: 0.05
