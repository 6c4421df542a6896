# Wider networks, judged by CLIP and DINO as well. It is far too slow for a CPU.
base: default

schedule:
  minutes: 20
  batch: 64
  reviews: []

networks:
  theme: 96
  style: 256
  prior_width: 448
  guidance: 1.5
  draft_widths: [320, 224, 128, 48]
  refiner_widths: [[128, 64, 32], [48, 32, 16]]

kernel_rate: 6.0e-4
critic_rate: 1.0e-3
prior_batch: 512
prior_updates: 1
stage_3_from: 0
stage_3_window: 224
unanchored: 0.375
critic_breadth: 2
compiled: true
transformers: true
subject_weight: 12
texture_weight: 5
