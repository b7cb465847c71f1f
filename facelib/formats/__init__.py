"""Files of models, labels, samples and pairs."""
