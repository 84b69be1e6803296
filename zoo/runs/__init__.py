"""`zoo.train`: from a request to a run folder that can be stopped and taken up again."""
