"""The generator as a SavedModel, TFLite or ONNX file with its card, and running such files."""
