"""The learners: each one's compiled state and kernel, and the checked class over them."""
