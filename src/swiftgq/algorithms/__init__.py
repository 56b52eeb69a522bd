"""The learning rules: compiled kernels, and the checked classes that step them."""
