"""The ImageNet networks that can score pictures, apart so that the command starts at once."""

FEATURES = {"resnet18": "timm/resnet18.a1_in1k", "inception_v3": "Keras' InceptionV3"}
