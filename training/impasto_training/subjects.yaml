# The keywords that `impasto collection label` chooses from. Of each group, a picture gets the best `most`
# that score at least `least`. A colour says little about a picture, so it never scores high.
subject:
  most: 4
  least: 0.3
  words: >-
    portrait, woman, man, girl, boy, child, baby, old man, old woman, couple, family, mother and child, crowd, face,
    nude, dancer, musician, soldier, peasant, worker, fisherman, king, queen, priest, saint, angel, madonna,
    crucifixion, myth, battle, feast, market, reading, sleeping, bathing, hunting, sport, hat, dress, beard, armour,
    kimono, landscape, sea, waves, beach, cliff, rocks, island, harbour, boats, ship, sails, river, lake, pond, canal,
    waterfall, bridge, mountain, hills, valley, volcano, desert, forest, trees, palm trees, orchard, blossom, garden,
    park, meadow, field, haystack, farm, road, path, sky, clouds, moon, stars, fire, village, cottage, house, city,
    street, square, rooftops, church, castle, palace, temple, tower, ruins, windmill, lighthouse, factory, train, car,
    aeroplane, carriage, interior, room, window, kitchen, cafe, theatre, table, chair, bed, still life, flowers, vase,
    roses, sunflowers, water lilies, leaves, fruit, apples, vegetables, bread, bottle, dishes, books, skull, guitar,
    horse, dog, cat, cows, sheep, deer, lion, birds, fish, insect, dragon, pattern, geometric shapes, lettering, map
colour:
  most: 1
  least: 0.12
  words: red, orange, yellow, green, blue, purple, pink, brown, grey, black, white, gold, many bright colours
light:
  most: 1
  least: 0.3
  words: sunset, night, sunshine, fog, storm, rain, snow, spring, summer, autumn, darkness, candlelight, daylight
manner:
  most: 1
  least: 0.6
  words: >-
    impressionism, baroque, rococo, renaissance, realism, romanticism, expressionism, cubism, pointillism, abstract
    art, naive art, ukiyo-e, watercolour, drawing, engraving, poster, cartoon, photograph
