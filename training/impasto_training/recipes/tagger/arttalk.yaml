# "ArtTalk", as published: a pretrained network with added layers for themes, a new one for emotions.
method: arttalk

schedule:
  minutes: 60
  batch: 16 # for the emotion network
  held_out: 256
  reviews: [0.5, 0.75]

positive: [happy, love, joy, lust]
negative: [sad, disgust, fear, anger, envy]
neither: [neutral, surprise]

backbone: resnet # or vgg; with 1, 2 or 3 added layers, these are the paper's six variants
added_layers: 2
added_width: 256
theme_batch: 64
emotion_width: 16 # the first layer's; the paper gives none, and VGG16 itself has 64
rate: 1.0e-3
