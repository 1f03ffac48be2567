"""Gets llama.cpp and a small model, and serves it: what the demo and the eval share."""
