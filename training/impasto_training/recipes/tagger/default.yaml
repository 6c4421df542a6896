# Frozen SigLIP features. Like pictures vote on each label, and small heads turn votes into probabilities.
method: votes

schedule:
  minutes: 10
  steps: 1500
  batch: 256
  held_out: 256
  reviews: []

positive: [happy, love, joy, lust]
negative: [sad, disgust, fear, anger, envy]
neither: [neutral, surprise]

view_weights: [1, 0.15, 0.15, 0.3, 0.3] # the embedding, then the means of four layers
dimensions: 384
most_voters: 8192 # bounds the bundle's size and the memory that training takes
sharpness: 2 # how quickly a vote fades with distance
ridge: 0.2
balance: 0.25 # from 0, where common emotions keep their advantage, to 1, where they have none
rate: 1.0e-2
