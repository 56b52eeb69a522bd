"""Explicit vectors for numba, in plain LLVM operations that compile for any processor."""
