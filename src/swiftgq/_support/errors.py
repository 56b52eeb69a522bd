"""The error that learners raise, and that the pipeline records."""


class DivergenceError(ArithmeticError):
    """The learner's numbers have overflowed, and it can learn no more."""
