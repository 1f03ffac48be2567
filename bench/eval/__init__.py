"""Compares Geselle, a plain tool loop and a peer on one real model; see docs/reference/eval.md."""
