"""One module for each Ray library and cluster format: calls and files in, the model out."""
