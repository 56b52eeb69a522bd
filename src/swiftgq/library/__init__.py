"""The checked classes and functions that `swiftgq` exports, over the pipeline's own kernels."""
